"""One curve for all observers."""


class GroupCurve:
    pass


def fit_one_curve(experiment, include_marked):
    raise NotImplementedError
