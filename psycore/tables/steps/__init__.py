"""The steps that prepare a table. Each is plain JSON, and says which columns it reads and writes."""

from psycore.tables.steps.rows import Exclude, ExcludeByRule, Filter, Trim
from psycore.tables.steps.shape import Join, Lengthen
from psycore.tables.steps.values import Arithmetic, Centre, Extract, MarkFactor, Missing, Previous, Recode, Transform

_Rows = Filter | Exclude | ExcludeByRule | Trim
_Values = Missing | Recode | MarkFactor | Centre | Transform | Arithmetic | Previous | Extract
AnyStep = _Rows | _Values | Lengthen | Join
