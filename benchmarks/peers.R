# The peers' side of peers.py: Rscript peers.R WORK SIZE
#
# Prints one line for each peer that can do the work: its name, its best time in seconds, and its
# answers, separated by tabs. Arguments are built before the clock starts.

best_time <- function(call, patience = 5) {
  clock <- function(repeats) {
    start <- Sys.time()
    for (i in seq_len(repeats)) value <- call()
    list(seconds = as.numeric(Sys.time() - start, units = "secs") / repeats, value = value)
  }
  first <- clock(1)
  if (first$seconds > patience) {
    return(first)
  }
  once <- clock(1)$seconds
  rounds <- max(3, min(40, floor(2 / once)))
  times <- replicate(rounds, clock(ceiling(0.02 / once))$seconds)
  list(seconds = min(once, times), value = first$value)
}

report <- function(peer, call, answers) {
  timed <- best_time(call)
  cat(peer, sprintf("%.17g", c(timed$seconds, answers(timed$value))), sep = "\t")
  cat("\n")
}

works <- list(
  # A look per patient, stopping when the ratio of 0.6 to 0.5 reaches 19.
  binary = function(patients) {
    n <- seq_len(patients)
    needed <- ceiling((log(19) - n * log(0.4 / 0.5)) / log(0.6 / 0.4))
    n <- n[needed <= n] # gsDesign takes no look at which nothing can win
    lower <- rep(-1, length(n))
    upper <- needed[n]
    report(
      "gsBinomialExact",
      function() gsDesign::gsBinomialExact(length(n), c(0.5, 0.6), n, lower, upper),
      function(x) colSums(x$upper$prob)
    )
  },

  # Equally spaced looks at two-sided p <= 0.05, under the null.
  crossings = function(looks) {
    times <- seq_len(looks) / looks
    upper <- rep(qnorm(0.975), looks)
    lower <- -upper
    bounds <- rbind(lower, upper)
    report(
      "rpact",
      function() rpact::getGroupSequentialProbabilities(bounds, times),
      function(x) sum(x[3, ] - x[2, ] + x[1, ])
    )
    if (looks <= 30) { # gsDesign refuses more
      report(
        "gsProbability",
        function() gsDesign::gsProbability(looks, 0, times, lower, upper),
        function(x) sum(x$upper$prob, x$lower$prob)
      )
    }
  },

  # The z values of O'Brien-Fleming spending at one-sided 0.025.
  spending = function(looks) {
    times <- seq_len(looks) / looks
    errors <- diff(c(0, 2 * pnorm(qnorm(0.0125) / sqrt(times))))
    lower <- rep(-20, looks)
    report(
      "gsBound1",
      function() gsDesign::gsBound1(0, times, lower, errors),
      function(x) x$b
    )
  },

  # The size for a power of 0.9 at 0.1 sd, and the futility z values, with beta spent likewise.
  beta = function(looks) {
    report(
      "rpact",
      function() {
        design <- rpact::getDesignGroupSequential(
          kMax = looks, alpha = 0.025, beta = 0.1, typeOfDesign = "asOF",
          typeBetaSpending = "bsOF", bindingFutility = FALSE
        )
        size <- rpact::getSampleSizeMeans(
          design,
          groups = 1, alternative = 0.1, stDev = 1, normalApproximation = TRUE
        )
        c(ceiling(size$maxNumberOfSubjects), design$futilityBounds)
      },
      identity
    )
  },

  # The power of five looks of 20 patients under that boundary, at an effect of 0.3 sd.
  simulation = function(trials) {
    design <- rpact::getDesignGroupSequential(kMax = 5, alpha = 0.025, typeOfDesign = "asOF")
    report(
      "rpact",
      function() {
        rpact::getSimulationMeans(
          design,
          groups = 1, alternative = 0.3, stDev = 1, plannedSubjects = 20 * 1:5,
          normalApproximation = TRUE, maxNumberOfIterations = trials, seed = 1
        )
      },
      function(x) x$overallReject
    )
  },

  # The median-unbiased hazard ratio and its interval, after a stop at z = 2.9.
  adjusted = function(look) {
    design <- rpact::getDesignGroupSequential(kMax = 3, alpha = 0.025, typeOfDesign = "asOF")
    data <- rpact::getDataset(
      cumEvents = 100 * seq_len(look), cumLogRanks = c(rep(-1.5, look - 1), -2.9),
      cumAllocationRatios = rep(1, look)
    )
    report(
      "rpact",
      function() rpact::getFinalConfidenceInterval(design, data, directionUpper = FALSE),
      function(x) c(x$medianUnbiased, x$finalConfidenceInterval)
    )
  },

  # The log of the JZS Bayes factor for t = 2.5 in one sample.
  jzs = function(patients) {
    loadNamespace("BayesFactor")
    report(
      "ttest.tstat",
      function() BayesFactor::ttest.tstat(2.5, patients, rscale = sqrt(0.5)),
      function(x) x$bf
    )
  },

  # The power of Fisher's test at two-sided 0.05, for 40% against 30%.
  fisher = function(per_arm) {
    report("fe.power", function() clinfun::fe.power(0.1, per_arm, per_arm, 0.3), function(x) x$power)
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
invisible(suppressMessages(lapply(c("gsDesign", "rpact", "clinfun"), requireNamespace, quietly = TRUE)))
works[[arguments[1]]](as.numeric(arguments[2]))
