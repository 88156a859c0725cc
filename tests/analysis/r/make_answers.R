# Writes answers.csv, R's fits of study.csv. In this folder: Rscript make_answers.R (needs lme4).
#
# study.csv is simulated. Its models are rank-deficient on purpose: "tiny" has three benchmarks and is
# the only parentset at pd4, and "plain" has no irrelevant features. Without those two they have full rank.
suppressMessages(library(lme4))

wide <- read.csv("study.csv")
wide$benchmark <- seq_len(nrow(wide))
detectors <- c("tmd", "knn", "lof", "iforest")
study <- do.call(rbind, lapply(detectors, function(name) {
  n <- wide$rows
  m <- wide$anomalies
  edge <- 1 / (2 * m * (n - m))
  chance <- (m - 1) / (n - 1) + sapply(n, function(n) sum(1 / (1:n))) * (n - m) / (n * (n - 1))
  with(wide, data.frame(
    benchmark, detector = factor(name, detectors), parentset = factor(parentset, unique(parentset)),
    pd = factor(pd), nc = factor(nc), fi = factor(fi), rf = factor(rf),
    bucket = cut(exp(clusteredness), c(0, 0.25, 0.5, 1, 2, 4, Inf), right = FALSE, labels = paste0("b", 0:5)),
    difficulty = qlogis(difficulty), clusteredness, irrelevance = log(irrelevance), frequency = qlogis(m / n),
    auc = qlogis(pmin(pmax(wide[[paste0("auc_", name)]], edge), 1 - edge)),
    lift = log(wide[[paste0("ap_", name)]] / chance)
  ))
}))

answers <- NULL
keep <- function(table, column, values) {
  values <- values[!is.na(values)]
  answers <<- rbind(answers, data.frame(case, table, column, row = names(values), value = signif(values, 10)))
}
keep_coefficients <- function(table, fit) {
  keep(table, "estimate", coef(fit))
  keep(table, "half_width", confint(fit, level = 0.999)[, 2] - coef(fit))
}
keep_anova <- function(table, fit) {
  a <- anova(fit)
  keep(table, "df", setNames(a$Df, rownames(a)))
  keep(table, "sum_squares", setNames(a$`Sum Sq`, rownames(a)))
}
measures <- c("difficulty", "clusteredness", "irrelevance", "frequency")
pairs <- function(...) sprintf("(%s)^2", paste(c(...), collapse = " + "))

for (case in c("deficient-auc", "full-lift")) {
  d <- if (case == "full-lift") droplevels(subset(study, !parentset %in% c("tiny", "plain"))) else study
  d$y <- if (case == "full-lift") d$lift else d$auc

  fit <- lm(y ~ parentset + pd + nc + fi + rf, d)
  keep_coefficients("agnostic", fit)
  keep_anova("agnostic-variance", fit)
  keep_coefficients("first-order-discrete", lm(y ~ detector + parentset + pd + nc + fi + rf, d))
  fit <- lm(reformulate(c("detector", "parentset", measures), "y"), d)
  keep_coefficients("first-order", fit)
  keep_anova("first-order-variance", fit)
  fit <- lm(reformulate(pairs("detector", "parentset", measures), "y"), d)
  keep_anova("second-order", fit)
  shown <- grepl("^(detector[a-z]+|parentset[a-z]+|detector[a-z]+:parentset[a-z]+)$", names(coef(fit)))
  keep("detector-parentset", "estimate", coef(fit)[shown])
  keep_anova("detector-anova", lm(reformulate(pairs("parentset", measures), "y"), subset(d, detector == "knn")))
  slides <- droplevels(subset(d, pd != 0 & rf != 0))
  keep_coefficients("workshop", lm(y ~ parentset + detector + pd + rf + bucket, slides))

  ends <- with(d, list(
    difficulty = cbind(pd == 1, pd == 3), clusteredness = cbind(clusteredness < -log(2), clusteredness > log(2)),
    irrelevance = cbind(fi == 0, fi == 3), frequency = cbind(rf == 1, rf == 5)
  ))
  for (name in measures) {
    e <- droplevels(transform(d, high = ends[[name]][, 2])[rowSums(ends[[name]]) > 0, ])
    e$cell <- interaction(e$detector, e$high)
    fit <- suppressMessages(lmer(
      reformulate(c(pairs("parentset", setdiff(measures, name)), "(1 | cell)"), "y"), e,
      control = lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12))
    ))
    u <- ranef(fit)$cell[, 1]
    keep(paste0("contrast-", name), "change", setNames(u[5:8] - u[1:4], detectors))
    keep(paste0("contrast-", name), "low", setNames(u[1:4] - mean(u[e$cell]) + mean(e$y), detectors))
    keep("contrast-variance", "cell_variance", setNames(VarCorr(fit)$cell[1], name))
    keep("contrast-variance", "residual_variance", setNames(sigma(fit)^2, name))
  }
}
write.csv(answers, "answers.csv", row.names = FALSE, quote = FALSE)
