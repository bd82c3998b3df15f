"""A stand-in for your model: score the made-up orders in orders.csv, and write predictions.csv."""

import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv")
euros = orders.amount
risk = 2 * np.log(euros / orders.account_days) - 2.5
orders["score"] = (1 / (1 + np.exp(-risk))).round(4)
orders["prediction"] = (orders.score >= 0.5).astype(int)
orders.to_csv("predictions.csv", index=False)
