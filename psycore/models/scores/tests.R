# The tests that no package has in this form. They read `cells`, with a row for each participant and condition, and the
# names of its columns in `design`. Weights are a list, with a vector or matrix over the levels of some factors.
# The other factors are averaged over.
results <- list()
report <- function(name, found) {
  found <- tryCatch(found, error = function(e) data.frame(failed = conditionMessage(e)))
  results[[name]] <<- found
  cat("\n", name, "\n", sep = "")
  print(found)
}

crossed <- function(cells, factors, weights) {
  each <- lapply(factors, function(name) {
    k <- nlevels(cells[[name]])
    as.matrix(if (is.null(weights[[name]])) rep(1 / k, k) else weights[[name]])
  })
  Reduce(kronecker, each, matrix(1))
}

combination <- function(rows, factors) {
  if (length(factors)) interaction(lapply(rows[factors], as.integer), lex.order = TRUE) else factor(rep(1, nrow(rows)))
}

# A row for each participant, with the weighted scores in own.score.
by.person <- function(cells, weights = list()) {
  cells <- cells[order(cells[[design$id]], combination(cells, design$within)), ]
  people <- cells[!duplicated(cells[[design$id]]), ]
  people$own.score <- matrix(cells$cell.score, nrow(people), byrow = TRUE) %*% crossed(cells, design$within, weights)
  people
}

# Welch's df for a sum of variances. One on under 4 df is also tried at (4 / df)^2 times its size.
welch.df <- function(parts, df) {
  doubted <- parts * pmax(4 / df, 1)^2
  min(sum(parts)^2 / sum(parts^2 / df), sum(doubted)^2 / sum(doubted^2 / df))
}

# The effects L B in the regression of own.score on the groups and the covariate, with their covariance and its df.
# Unless the error is `pooled`, each group has its own.
effects.of <- function(people, group, L, pooled) {
  X <- cbind(outer(as.integer(group), seq_len(nlevels(group)), "==") * 1, as.matrix(people[design$covariate]))
  A <- L %*% solve(crossprod(X), t(X))
  if (nrow(A) > 1) A <- solve(t(chol(tcrossprod(A))), A)
  left <- qr.resid(qr(X), people$own.score)
  rows <- split(seq_along(group), if (pooled) 1 else group)
  spare <- sapply(rows, function(r) sum(1 - hat(X, intercept = FALSE)[r]))
  S <- Map(function(r, df) crossprod(left[r, , drop = FALSE]) / df, rows, spare)
  shares <- Map(function(r, S) kronecker(tcrossprod(A[, r, drop = FALSE]), S), rows, S)
  spread <- sapply(S, function(S) if (isTRUE(any(S != 0))) sum(diag(S))^2 / sum(S^2) else 1)
  list(
    estimate = A %*% people$own.score, covariance = Reduce(`+`, shares), size = 1 / sum(A^2),
    df = welch.df(sapply(shares, function(V) sum(diag(V))), spare * spread),
    pooled.df = sum(spare), sd = sqrt(sum(left^2) / sum(spare))
  )
}

# Brown and Forsythe's F with Box's df. With equal variances, this is the usual F with Greenhouse and Geisser's df.
f.of <- function(factors) {
  weights <- lapply(cells[setdiff(factors, design$covariate)], function(f) qr.Q(qr(contr.helmert(nlevels(f)))))
  people <- by.person(cells, weights)
  group <- combination(people, design$between)
  L <- t(crossed(cells, design$between, weights))
  if (length(design$covariate)) L <- if (design$covariate %in% factors) cbind(0 * L, 1) else cbind(L, 0)
  found <- effects.of(people, group, L, !design$unequal)
  total <- sum(diag(found$covariance))
  f <- sum(found$estimate^2) / total
  df1 <- total^2 / sum(found$covariance^2)
  data.frame(F = f, df1, df2 = found$df, p = pf(f, df1, found$df, lower.tail = FALSE))
}

# The JZS Bayes factor, as BayesFactor::ttestBF gives it for one or two samples.
jzs <- function(t, size, df) {
  g <- exp(seq(-20, 80, 0.1))
  half <- design$width^2 / 4
  ratio <- (1 + size * g)^-0.5 * ((df + t^2 / (1 + size * g)) / (df + t^2))^(-(df + 1) / 2)
  sum(ratio * sqrt(half / pi / g) * exp(-half / g)) * 0.1
}

# The paired or Welch's t test of the weighted scores. With `model`, it is the ANOVA's, in which groups count equally.
# A covariate calls for that, and so do uneven groups with unequal variances.
t.of <- function(weights, null = 0, model = FALSE, rows = cells) {
  people <- by.person(rows, weights)
  sizes <- table(combination(people, design$between))
  uneven <- design$unequal && max(sizes) > 1.2 * min(sizes)
  model <- model || uneven || length(design$covariate) > 0
  between <- if (model) design$between else intersect(design$between, names(weights))
  w <- crossed(rows, between, weights)[, 1]
  group <- combination(people, between)
  pooled <- model && !design$unequal
  used <- w != 0 | pooled | length(design$covariate) > 0
  L <- c(w[used], rep(0, length(design$covariate)))
  found <- effects.of(people[used[group], ], droplevels(group[used[group]]), t(L), pooled)
  se <- sqrt(found$covariance[1])
  df <- found$df
  if (uneven) found[c("size", "pooled.df")] <- c((found$sd / se)^2, df)
  if (!pooled && min(table(group)[used]) < 2) se <- df <- found$sd <- NA_real_ # one person has no variance
  estimate <- found$estimate[1]
  t <- (estimate - null) / se
  d <- (estimate - null) / found$sd
  margin <- qt(0.975, df) * se
  test <- data.frame(estimate, lower = estimate - margin, upper = estimate + margin, t, df, p = 2 * pt(-abs(t), df), d)
  if (length(design$bound)) test$p.equivalence <- pt((abs(estimate - null) - design$bound) / se, df)
  if (length(design$width)) test$bf10 <- jzs(d * sqrt(found$size), found$size, found$pooled.df)
  test
}

# b - a for each pair of levels, overall or at each level of another factor, with Holm's p.
pairs.of <- function(name, at = NULL, test = t.of) {
  parts <- if (is.null(at)) list(cells) else lapply(split(cells, cells[[at]]), droplevels)
  levels <- levels(cells[[name]])
  found <- do.call(rbind, lapply(parts, function(rows) {
    do.call(rbind, combn(levels, 2, simplify = FALSE, function(pair) {
      weights <- setNames(list((levels == pair[2]) - (levels == pair[1])), name)
      cbind(a = pair[1], b = pair[2], test(weights, rows = rows))
    }))
  }))
  found$p <- p.adjust(found$p, "holm")
  found
}

# Scores are rounded, so that 0.3 - 0.2 ties with 0.2 - 0.1.
rounded <- function(y, sources = cells$cell.score) round(y, 11 - ceiling(log10(max(abs(sources)))))

# Wilcoxon's or Mann and Whitney's test: exact for under 50 scores without ties.
wilcoxon.of <- function(weights, null = 0, rows = cells) {
  people <- by.person(rows, weights)
  y <- rounded(people$own.score[, 1] - null)
  if (any(names(weights) %in% design$between)) {
    side <- weights[[1]][people[[names(weights)]]]
    exact <- max(table(side[side != 0])) < 50 && !anyDuplicated(y[side != 0])
    found <- wilcox.test(y[side == 1], y[side == -1], exact = exact)
  } else {
    found <- wilcox.test(y[y != 0], exact = length(y) < 50 && !anyDuplicated(c(0, abs(y))))
  }
  data.frame(statistic = unname(found$statistic), p = found$p.value)
}

ranks.of <- function(name) {
  k <- nlevels(cells[[name]])
  if (k == 2) return(wilcoxon.of(setNames(list(c(-1, 1)), name)))
  people <- by.person(cells, setNames(list(diag(k)), name))
  y <- rounded(people$own.score)
  found <- if (name %in% design$within) friedman.test(y) else kruskal.test(y[, 1], people[[name]])
  data.frame(statistic = unname(found$statistic), df = k - 1, p = found$p.value)
}

# Within the groups, of the participants' means with another column.
correlation.of <- function(other, ranks = FALSE) {
  people <- by.person(cells[!is.na(cells[[other]]), ])
  both <- cbind(people$own.score, people[[other]])
  if (ranks) both <- apply(both, 2, function(y) rank(rounded(y, y)))
  group <- droplevels(combination(people, design$between))
  r <- cor(both - apply(both, 2, ave, group))[1, 2]
  df <- nrow(both) - nlevels(group) - 1
  test <- data.frame(r, df, p = 2 * pt(-abs(r) * sqrt(df / (1 - r^2)), df))
  if (length(design$width) && !ranks) {
    alike <- MASS::mvrnorm(df + 2, c(0, 0), matrix(c(1, r, r, 1), 2), empirical = TRUE) # only r and df matter
    found <- BayesFactor::correlationBF(alike[, 1], alike[, 2], rscale = design$width / 3)
    test$bf10 <- BayesFactor::extractBF(found)$bf
  }
  test
}

# Each term's Bayes factor: the full model against the one without it. More iterations make the error smaller.
bayes.of <- function(terms, random, iterations = 50000) {
  evidence <- function(fixed) {
    if (!length(c(fixed, random))) return(c(bf = 0, error = 0))
    found <- BayesFactor::lmBF(reformulate(c(fixed, random), "cell.score"), cells, whichRandom = design$id,
      rscaleFixed = design$width / 2, rscaleCont = design$width * sqrt(2) / 4, iterations = iterations,
      method = "simple", progress = FALSE) # its importance sampler can be off by far more than the error that it states
    unlist(found@bayesFactor[c("bf", "error")])
  }
  set.seed(1)
  full <- evidence(terms)
  without <- sapply(terms, function(term) evidence(setdiff(terms, term)))
  data.frame(bf10 = exp(full[1] - without[1, ]), error = sqrt(full[2]^2 + without[2, ]^2), row.names = terms)
}
