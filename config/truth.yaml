# results/truth.csv: the product's promises, checked on simulated populations. See docs/truth.md.
truth:
  # Every combination of this many of the six traits occurs: 2 takes 37 cases, 3 takes 194,
  # 4 takes 920, and 6 is the whole matrix of 12,000.
  traits: 6
