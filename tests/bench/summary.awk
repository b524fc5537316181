# Reads lines of SCENARIO CONTENDER FIGURE. Prints each contender's median and range, and tierd's median over it.
NF == 3 && $3 ~ /^[0-9.]+$/ {
  if (!($1 in contenders)) scenarios[++count] = $1
  if (!(($1, $2) in runs)) contenders[$1] = contenders[$1] " " $2
  for (at = ++runs[$1, $2]; at > 1 && sorted[$1, $2, at - 1] > $3 + 0; at--) sorted[$1, $2, at] = sorted[$1, $2, at - 1]
  sorted[$1, $2, at] = $3 + 0
  next
}
!/^timeline|Power down/ { print }

function median(scenario, who, n) {
  n = runs[scenario, who]
  return (sorted[scenario, who, int((n + 1) / 2)] + sorted[scenario, who, int(n / 2) + 1]) / 2
}

END {
  for (i = 1; i <= count; i++) {
    scenario = scenarios[i]
    print scenario
    for (j = 1; j <= split(contenders[scenario], names); j++) {
      who = names[j]
      printf "  %-20s %9.4g  (%.4g to %.4g)", who, median(scenario, who), sorted[scenario, who, 1], sorted[scenario, who, runs[scenario, who]]
      if (who != "tierd" && (scenario, "tierd") in runs && median(scenario, who) > 0)
        printf "  tierd/this %.2f", median(scenario, "tierd") / median(scenario, who)
      print ""
    }
  }
}
