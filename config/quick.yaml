# Table 2 on the three small datasets, for a first look: results/quick/table2.csv.
name: quick
datasets: [climate, german, spambase]
seeds: [0, 1, 2]
tuning: {max_rows: 2000, exhaustive_rows: 0}
