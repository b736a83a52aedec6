"""How the curves were fitted, in sentences for a paper."""

from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.marks import marks
from psycore.models.psychometric.priors import PRIORS
from psycore.models.psychometric.screening import REASONS
from psycore.models.psychometric.spec import CurveSpec
from psycore.present import words

TWO_STAGES = (
    "Observers' estimates and their uncertainties were combined in a random-effects model (Paule–Mandel variance, "
    "t intervals)."
)


def method(fit: CurveEstimates) -> str:
    spec, experiment = fit.spec, fit.experiment
    along = fit.labels.column(spec.stimulus)
    along = f"the logarithm of {along}" if spec.axis == "log" else along
    if curve := fit.group_curve:
        trials = words.count(int(experiment.trials.n[curve.used[experiment.trials.curve]].sum()), "trial")
        sentences = [
            f"We fitted one mixed-effects {_shape(fit)} to {trials} of {words.count(curve.observers, 'observer')}, "
            f"along {along}, by maximum likelihood.",
            *_of_group_curve(fit, curve),
            _rates(spec, bounded=False),
        ]
    else:
        curves, trials = len(experiment.tallies), words.count(int(experiment.trials.n.sum()), "trial")
        sentences = [
            f"We fitted {words.count(curves, _shape(fit))} to {trials}, along {along}, by {own_method(spec)}.",
            _rates(spec, bounded=spec.method != "bayes"),
            TWO_STAGES if fit.has_group else "",
        ]
    if spec.form != "sigmoid":
        sentences.append(
            "The sides are where each edge has half its height; the window is the distance between them, and the "
            "centre (for asynchronies, the point of subjective simultaneity) lies midway."
        )
    return " ".join(filter(None, [*sentences, *_people(fit)]))


def own_method(spec: CurveSpec) -> str:
    """Of each observer's own curve."""
    if spec.method != "bayes":
        name = "maximum likelihood" if spec.method == "ml" else "least squares on the proportions"
        return f"{name}, with 95% percentile intervals from {spec.resamples:,} parametric bootstrap resamples"
    priors = "psignifit's priors" if spec.prior == "psignifit" else "broad priors scaled to the range of the levels"
    return (
        f"a Bayesian beta-binomial model (Schütt et al., 2016) with {priors} and "
        f"η ~ Beta(1, {PRIORS[spec.prior].eta_powers[spec.overdispersion]}), giving posterior medians and 95% "
        "credible intervals"
    )


def _shape(fit: CurveEstimates) -> str:
    title = CurveForm.of(fit.spec).sigmoid.title
    if fit.spec.form == "sigmoid":
        return f"{title} curve"
    way = "upside-down " if fit.experiment.screening.usual[0] < 0 else ""
    return way + (title if fit.spec.form == "bell" else f"two-sided {title} window")


def _of_group_curve(fit: CurveEstimates, curve: GroupCurve) -> list[str]:
    formulas = "; ".join(f"{name} ~ {fit.labels.term(formula)}" for name, formula in curve.formulas.of.items())
    tests = "Satterthwaite's degrees of freedom" if fit.spec.df == "satterthwaite" else "normal theory"
    added = next((name for name in curve.mixed.spec.columns[2:] if name not in fit.spec.columns), None)
    coding = f", where numbered names such as {fit.labels.term(added)} are orthonormal contrasts" if added else ""
    points = curve.mixed.quadrature_points
    integral = "Laplace's approximation" if points == 1 else f"adaptive quadrature with {points} points"
    random = f" Observers' effects were integrated by {integral}." if curve.mixed.problem.groupings else ""
    chosen = [name for name in curve.family.form.rates if name not in fit.spec.parameters]
    freed = [f"the {name} rate" for name in chosen if curve.formulas.of[name] != "1"]
    return [
        f"Its formulas were {formulas}{coding}.{random}",
        f"We let {words.listing(freed)} vary because that lowered AIC." if freed else "",
        f"Intervals and tests are by the delta method, with {tests}.",
    ]


def _rates(spec: CurveSpec, bounded: bool) -> str:
    def rate(value: float | str, highest: float) -> str:
        if value == "free":
            return f"estimated up to {highest:g}" if bounded else "estimated"
        return "equal to it" if value == "lapse" else f"fixed at {value:.3g}"

    lapse, guess = rate(spec.lapse, spec.max_lapse), rate(spec.guess, spec.max_guess)
    if lapse == guess:
        each = "each " if spec.lapse == "free" else ""
        return f"The lapse and guess rates were {each}{lapse}."
    return f"The lapse rate was {lapse}, and the guess rate {guess}."


def _people(fit: CurveEstimates) -> list[str]:
    names, spec, sentences = fit.names, fit.spec, []
    if spec.flip:
        sentences.append(f"We flipped the responses of {names.listing(map(names.who, spec.flip), 30)}.")
    if spec.leave_out:
        sentences.append(f"We left out {names.listing(map(names.who, spec.leave_out), 30)}.")
    if fit.group_curve and not fit.group_curve.used.all():
        for reason, meaning in REASONS.items():
            if who := [names.who(mark.who) for mark in marks(fit.experiment) if mark.reason == reason]:
                sentences.append(f"The group curve leaves out {names.listing(who, 30)}, whose {meaning}.")
    return sentences
