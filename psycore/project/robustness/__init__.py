"""Does a finding survive other reasonable choices, and the loss of any one participant?

`plan` crosses the choices about `rows` with those that a model declares, `refit` answers each variant, `result`
says what they show, and `figures` draws it. `check` is the way in.
"""
