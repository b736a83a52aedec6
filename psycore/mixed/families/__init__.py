"""The distributions of an outcome, a file each."""

from psycore.mixed.families.base import Family
from psycore.mixed.families.beta_binomial import BetaBinomial
from psycore.mixed.families.binomial import Binomial
from psycore.mixed.families.ex_gaussian import ExGaussian
from psycore.mixed.families.gamma import Gamma
from psycore.mixed.families.gaussian import Gaussian
from psycore.mixed.families.inverse_gaussian import InverseGaussian
from psycore.mixed.families.lognormal import Lognormal
from psycore.mixed.families.negative_binomial import NegativeBinomial
from psycore.mixed.families.ordinal import Ordinal
from psycore.mixed.families.poisson import Poisson
from psycore.mixed.families.student import Student

_LISTED: tuple[type[Family], ...] = (
    Gaussian,
    Student,
    Lognormal,
    Gamma,
    InverseGaussian,
    ExGaussian,
    Binomial,
    BetaBinomial,
    Poisson,
    NegativeBinomial,
    Ordinal,
)
FAMILIES = {family.name: family for family in _LISTED}
