# Writes r_results.json, the numbers that tests/regression/test_against_r.py compares with.
# Run from this folder: Rscript make_r_results.R. It needs lme4, lmerTest, pbkrtest, emmeans, glmmTMB, sandwich, jsonlite.
suppressMessages({ library(lmerTest); library(emmeans) })
data(sleepstudy, cake, cbpp, VerbAgg, Penicillin, Pastes, grouseticks, package = "lme4")
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
gtight <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-13)
rows <- function(table, columns) unname(as.matrix(as.data.frame(table)[, columns]))
fitted_model <- function(model) list(loglik = c(logLik(model)), coefficients = rows(coef(summary(model)), 1:2))
out <- list(versions = sapply(c("lme4", "lmerTest", "pbkrtest", "emmeans", "glmmTMB"), function(p) format(packageVersion(p))))

sleep <- lmer(Reaction ~ Days + (Days | Subject), sleepstudy, control = tight)
out$sleep <- c(fitted_model(sleep), list(
  df = coef(summary(sleep))[, "df"], effects = rows(ranef(sleep)$Subject, 1:2),
  errors = sqrt(diag(attr(ranef(sleep)$Subject, "postVar")[, , 1])), profile = rows(confint(sleep, quiet = TRUE), 1:2),
  without_first = fixef(update(sleep, data = subset(sleepstudy, Subject != "308")))
))
out$comparison <- rows(anova(lmer(Reaction ~ 1 + (1 | Subject), sleepstudy), lmer(Reaction ~ Days + (1 | Subject), sleepstudy), sleep), c("AIC", "BIC", "Chisq"))
out$penicillin <- fitted_model(lmer(diameter ~ 1 + (1 | plate) + (1 | sample), Penicillin, control = tight))
out$pastes <- fitted_model(lmer(strength ~ 1 + (1 | batch / cask), Pastes, control = tight))
out$functions <- fitted_model(lmer(log(Reaction) ~ poly(Days, 2) + (scale(Days) || Subject), sleepstudy, control = tight))

# Every seventh cake is left out, so that the design is unbalanced.
cakes <- transform(cake, temperature = factor(temp))[seq_len(nrow(cake)) %% 7 != 0, ]
split_plot <- lmer(angle ~ recipe * temperature + (1 | replicate) + (1 | recipe:replicate), cakes, control = tight)
out$kenward_roger <- rows(anova(split_plot, ddf = "Kenward-Roger"), c("F value", "NumDF", "DenDF", "Pr(>F)"))
by_recipe <- pairs(emmeans(split_plot, ~ temperature | recipe, lmer.df = "satterthwaite"))
out$tukey_by <- rows(summary(by_recipe, infer = TRUE), c("estimate", "SE", "df", "p.value", "lower.CL", "upper.CL"))
trend <- lmer(angle ~ recipe * temp + (1 | recipe:replicate), cakes, control = tight)
slopes <- emtrends(trend, ~recipe, "temp", lmer.df = "satterthwaite")
out$slopes <- rows(slopes, c("temp.trend", "SE", "df"))
out$slopes_holm <- rows(pairs(slopes, adjust = "holm"), c("estimate", "SE", "p.value"))
out$sum_coding <- fitted_model(update(trend, contrasts = list(recipe = "contr.sum")))
holed <- lm(angle ~ recipe * temperature, subset(cakes, !(recipe == "B" & temp == 195)))
out$missing_cell <- list(means = rows(emmeans(holed, ~recipe), c("emmean", "SE")), interaction = rows(anova(holed)[3, ], c("F value", "Df")))
plain <- lm(Reaction ~ Days, sleepstudy)
out$sandwich <- list(robust = sqrt(diag(sandwich::vcovHC(plain, "HC3"))), clustered = sqrt(diag(sandwich::vcovCL(plain, sleepstudy$Subject, "HC1"))), r2 = summary(plain)$r.squared)

herds <- glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), cbpp, binomial, control = gtight)
grid <- emmeans(herds, ~period, type = "response")
out$cbpp <- c(fitted_model(herds), list(
  profile = rows(confint(herds, quiet = TRUE), 1:2), probabilities = rows(grid, c("prob", "SE", "asymp.LCL", "asymp.UCL")),
  differences = rows(pairs(regrid(grid)), c("estimate", "SE", "p.value"))
))
out$probit_glm <- fitted_model(glm(r2 ~ Anger + btype, binomial("probit"), VerbAgg, epsilon = 1e-12))
out$poisson_offset <- fitted_model(glmer(incidence ~ period + offset(log(size)) + (1 | herd), cbpp, poisson, control = gtight))
out$crossed_binomial <- fitted_model(glmer(r2 ~ situ + (situ | id) + (Gender | item), VerbAgg, binomial, control = gtight))

scaled <- glmmTMB::glmmTMB(Reaction ~ Days + (Days | Subject), sleepstudy, dispformula = ~Days)
out$dispersion <- list(loglik = c(logLik(scaled)), mean = rows(coef(summary(scaled))$cond, 1:2), scale = rows(coef(summary(scaled))$disp, 1:2))
# Before version 1.1.10, glmmTMB models the log variance rather than the log SD.
if (packageVersion("glmmTMB") < "1.1.10") out$dispersion$scale <- out$dispersion$scale / 2
writeLines(jsonlite::toJSON(out, digits = I(9), auto_unbox = TRUE, na = "null"), "r_results.json")
