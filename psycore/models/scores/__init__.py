"""A score for each participant and condition, and the t tests or ANOVA of those scores."""
