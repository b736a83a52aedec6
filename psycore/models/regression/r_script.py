"""The same regression in R."""

from dataclasses import replace

from psycore.formula.design import Design
from psycore.formula.parser import Call, Chain, Name, Node, columns_in
from psycore.formula.terms import Formula, RandomTerm, Term, spelled_formula, spelled_terms
from psycore.models.common.r_script import RScript
from psycore.models.regression.result import RegressionFit


def r_files(fit: RegressionFit) -> dict[str, bytes]:
    """An lme4 script and its data. Columns get plain names, and factors are written as codes."""
    spec, translation = fit.spec, _Translation(fit)
    formula = spelled_formula(translation.formula())
    mixed = bool(fit.problem.groupings)
    family = f'family = {spec.family}(link = "{spec.link}")'
    if not fit.spec.exact:
        fitting = [f"model <- {'lme4::glmer' if mixed else 'glm'}({formula}, d, {family})", "print(summary(model))"]
    elif mixed:
        ddf = "Kenward-Roger" if spec.df == "kenward-roger" else "Satterthwaite"
        fitting = [
            f"model <- lmerTest::lmer({formula}, d, REML = {str(spec.method == 'reml').upper()})",
            f'print(summary(model, ddf = "{ddf}"))',
        ]
    else:
        errors = {
            "robust": 'sandwich::vcovHC(model, "HC3")',
            "clustered": f'sandwich::vcovCL(model, d${translation.names.get(spec.cluster or "")}, "HC1")',
        }
        fitting = [
            f"model <- lm({formula}, d)",
            f"print(cbind(estimate = na.omit(coef(model)), se = sqrt(diag({errors[spec.errors]}))))"
            if spec.errors in errors
            else "print(summary(model))",
        ]
    comments = []
    if mixed and spec.link == "probit":
        comments.append(
            "glmer's Laplace approximation uses the expected information, so probit results differ slightly."
        )
    lines = [f'options(contrasts = c("contr.{spec.contrasts}", "contr.poly"))', *fitting]
    return translation.files(lines, comments)


class _Translation(RScript):
    """The formula with R's names, and the data and set-up lines that it needs."""

    def __init__(self, fit: RegressionFit) -> None:
        super().__init__(fit.problem.frame, fit.spec.levels)
        self.fit, self.variables = fit, fit.problem.design.source
        if fit.spec.cluster:
            self.column(fit.spec.cluster, factor=True)

    def formula(self) -> Formula:
        parsed, random = self.fit.spec.parsed, []
        for part in parsed.random:
            terms = self.terms(part.terms)
            group = tuple(self.column(name, factor=True) for name in part.group)
            design = Design(part.terms, self.variables, self.fit.spec.contrasts)
            if part.correlated or not any(variable.levels for variable in design.variables):
                random.append(RandomTerm(terms, group, part.correlated))
                continue
            # lme4 keeps a factor's correlations despite ||, so each of its columns gets a term of its own.
            for place in range(len(design.names)):
                name = f"slope.{len(self.lines)}"
                self.lines.append(f"d${name} <- model.matrix(~ {spelled_terms(terms)}, d)[, {place + 1}]")
                random.append(RandomTerm(((Name(name),),), group, True))
        outcome = tuple(
            self.variable(node) if self.fit.problem.outcome.success is not None else self.number(node)
            for node in parsed.outcome
        )
        if self.fit.problem.outcome.success is not None:
            outcome = (Call("factor", outcome),)
        return replace(
            parsed,
            outcome=outcome,
            fixed=self.terms(parsed.fixed),
            random=tuple(random),
            offsets=tuple(map(self.number, parsed.offsets)),
        )

    def terms(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(tuple(map(self.variable, term)) for term in terms)

    def variable(self, node: Node) -> Node:
        return Name(self.column(columns_in(node)[0], factor=True)) if self.variables[node].levels else self.number(node)

    def number(self, node: Node) -> Node:
        match node:
            case Name(column):
                return Name(self.column(column, factor=False))
            case Call("center" | "centre", (inner,)):
                return Call("scale", (self.number(inner), Name("TRUE"), Name("FALSE")))
            case Call(function, arguments):
                return Call(function, tuple(map(self.number, arguments)))
            case Chain(first, rest):
                return Chain(self.number(first), tuple((sign, self.number(operand)) for sign, operand in rest))
        return node
