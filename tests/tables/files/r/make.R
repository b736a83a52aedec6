# Writes an invented workspace, with what real ones hold beside the trials, and a list of tables.
trials <- data.frame(
  id = rep(1:3, each = 4), cond = factor(rep(c("low", "high"), 6), c("low", "high")),
  rt = c(NA, seq(410, 510, 10)) / 1000, word = c("groß", NA, rep("a", 10)), ok = c(NA, rep(TRUE, 11)),
  day = as.Date("2020-03-01") + 0:11
)
trials$z <- scale(1:12)
class(trials) <- c("tbl_df", "tbl", "data.frame")
people <- data.frame(age = c(20L, NA, 22L), row.names = c("ann", "bo", "cy"))
more <- list(grid = matrix(1:6, 3, dimnames = list(NULL, c("a", "b"))), note = "x")
model <- lm(rt ~ cond, trials)
helper <- function(x) x + 1
save(trials, people, more, model, helper, file = "workspace.RData", compress = "xz")
saveRDS(split(as.data.frame(trials)[c("id", "rt")], trials$id), "split.rds")
