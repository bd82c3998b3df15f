"""The keys that say which column plays each role."""

from modelcheck.rules.shapes import TEXT, distinct, list_of, mapping_of, short_or_long

_ID = short_or_long(TEXT, list_of(TEXT).then(distinct), "items")

MODEL_COLUMNS = {
    "prediction": TEXT.about("The predicted label or number. Default: y_pred."),
    "score": short_or_long(TEXT, mapping_of(TEXT, "a mapping of label to column"), "entries").about(
        "A column, a pattern such as 'p_{label}', or each label's column. Default: y_score."
    ),
}
RULE_COLUMNS = {
    "target": TEXT.about("The truth. Default: y_true."),
    **MODEL_COLUMNS,
    "weight": TEXT.about("Each row's sampling weight."),
    "cluster": TEXT.about("Rows that share its value are not independent."),
    "query": TEXT.about("For ranking and repeated tries: the query or the task."),
    "item": TEXT.about("For ranking: the item, which breaks ties."),
}
COLUMNS = {
    **RULE_COLUMNS,
    "id": _ID.about("The column, or the columns, that tell rows apart. Tables are joined on it."),
    "time": TEXT.about("What `every` and `last` go by."),
}
