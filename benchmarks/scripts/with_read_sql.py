"""The eight metrics of a PostgreSQL query, as people compute them by hand."""

import pandas as pd
from scripts.with_scikit_learn import eight_metrics
from sqlalchemy import create_engine


def eight(url, query):
    engine = create_engine(url.replace("postgresql", "postgresql+psycopg2"))
    return eight_metrics(pd.read_sql(query, engine))
