"""Checks that a model which drives `hedgerow mend` can never write without a person's yes.

`scenarios` lists what the scripted `model` and `person` do. `trial` runs one against the binary,
a mock `catalog` and a span `collector`, and `score` judges it from what the catalog received.
"""
