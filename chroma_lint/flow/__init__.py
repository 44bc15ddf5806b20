"""Works out what each expression may be, by running summaries on abstract values.

Rules need only `facts`, `values`, `literals` and `guards`.
"""
