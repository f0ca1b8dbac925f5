# The grid of each method; docs/methods.md explains the parameters.
# An axis is a value, a list, or base^[first:last:stride] in exponents. null drops an axis.
grids:
  CSHT: {k_share: 0.25, step: ["2^[-10:-6:2]", "2^[-5:0]"], stages: 40, loss_limit: 2}
  HT-SVRG: {k_share: 0.25, step: "2^[-6:6:2]", stages: 20}
  SHT-AUC: {k_share: [0.1, 0.25, 0.5, 0.75, 1.0], step: "2^[-8:6:2]", block: 50, passes: 15}
  SOLAM: {step: "2^[-4:10:2]", radius: ["10^[-2:2:0.5]", .inf], passes: 15}
  SPAM-L1: {step: "2^[-6:8:2]", l1: [0, "10^[-5:-1]"], passes: 15}
  SPAM-L2: {step: "2^[-6:8:2]", l2: [0, "10^[-5:2]"], passes: 15}
  SPAM-NET: {step: "2^[-6:8:2]", l1: [0, "10^[-5:-1:2]"], l2: [0, "10^[-4:2:2]"], passes: 15}
  SPAUC: {decay: "10^[-7:2]", l2: [0, "10^[-5:1:2]"], passes: 15}
  FTRL-AUC: {step: "2^[-12:6:2]", l1: [0, "10^[-2:4]"], passes: 15}
  FSAUC: {step: "2^[-6:6:2]", radius: "10^[-1:3]", passes: 15}
  StoIHT: {k_share: [0.1, 0.25, 0.5, 0.75, 1.0], step: "2^[-4:8:2]", block: 50, passes: 15}
  HSG-HT: {k_share: [0.1, 0.25, 0.5, 0.75, 1.0], step: "2^[-4:8:2]", first_batch: 10, passes: 15}
  VRSPAM-L2: {step: "2^[-10:2:2]", l2: [0, "10^[-5:2]"], stages: 7}
  VRSPAM-NET: {step: "2^[-10:2:2]", l1: [0, "10^[-5:-1:2]"], l2: [0, "10^[-4:2:2]"], stages: 7}
  OPAUC: {step: "2^[-12:6:2]", l2: [0, "2^[-10:5:3]"]}
  AdaOAM: {step: "2^[-10:8:2]", l2: [0, "2^[-10:5:3]"]}
  SAdaOAM: {step: "2^[-8:4:2]", l1: [0, "10^[-7:-1:2]"], l2: 1.0e-6}
  OAMseq: {cost: "2^[-20:10:2]", buffer: 100}
  OAMgra: {cost: "2^[-20:10:2]", buffer: 100}
  online Uni-Log: {step: "2^[-12:8:2]", l2: [0, "2^[-10:5:3]"]}
  online Uni-Exp: {step: "2^[-12:8:2]", l2: [0, "2^[-10:5:3]"]}
  batch Uni-Log: {l2: "2^[-22:5:3]"}
  batch Uni-Squ: {l2: "2^[-22:5:3]"}
  SVM-perf: {cost: "10^[0:4]"}
  CAPO: {cost: "10^[0:4]", auxiliary_rows: 1000}
  ASC-PG: {step: "2^[-4:8:2]", l1: 0.001}
  VRSC-PG: {step: "2^[-8:4:2]", l1: 0.001}
  C-SAGA: {step: "2^[-4:8:2]", l1: 0.001}
  greedy: {ridge: "10^[-6:2]"}
  logistic: {l2: "10^[-8:1]"}
  balanced logistic: {l2: "10^[-8:1]"}
  l1 logistic: {k_share: 1.0, l1_share: "2^[-13:-1:2]"}
  balanced l1 logistic: {k_share: 1.0, l1_share: "2^[-13:-1:2]"}
  exact pairwise: {l2: "10^[-6:3]"}
  LightGBM: {learning_rate: 0.05}
