"""The steps that prepare a table. Each is plain JSON, and says which columns it reads and writes."""

from psycore.tables.steps.computed import Arithmetic, Bin, Centre, Combine, Compute, Transform
from psycore.tables.steps.join import Join
from psycore.tables.steps.rows import Exclude, ExcludeByRule, Filter, Trim
from psycore.tables.steps.sequence import Fill, NumberRows, Previous
from psycore.tables.steps.shape import Lengthen, Summarise, Widen
from psycore.tables.steps.values import Extract, MarkFactor, Missing, Recode

_Rows = Filter | Exclude | ExcludeByRule | Trim
_Labels = Missing | Recode | MarkFactor | Extract
_Computed = Compute | Arithmetic | Transform | Centre | Bin | Combine
AnyStep = _Rows | _Labels | _Computed | Previous | Fill | NumberRows | Lengthen | Summarise | Widen | Join
