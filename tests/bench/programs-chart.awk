# Draws the summary of `programs` as SVG: how many times faster than on HDDs alone each job is, on a logarithmic scale.
function x(gain) { return 170 + 280 * log(gain < 0.8 ? 0.8 : gain) / log(10) }
function text(left, top, words) { printf "<text x='%d' y='%d'>%s</text>\n", left, top, words }

FNR != NR { exit }
/^[^ ]/ { job = $1; if (job ~ /second/) jobs[++count] = job }
/^ / { median[job, $1] = $2 }

END {
  columns = split("tierd limit ssds", column)
  split("#1460aa #8fb4d9 #b0b0b0", colour)
  split("tierd;all data on the SSDs, with idle HDDs;SSDs only", legend, ";")
  height = 75 + 38 * count
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='%d' font-family='sans-serif' font-size='12'>\n", height
  printf "<rect width='720' height='%d' fill='white'/>\n", height
  text(10, 18, "Times as fast as on HDDs alone (emulated disks, cold caches)")
  for (c = 1; c <= columns; c++) {
    printf "<rect x='%d' y='28' width='10' height='10' fill='%s'/>\n", left = c == 3 ? 500 : 90 + 80 * c, colour[c]
    text(left + 14, 37, legend[c])
  }
  for (i = 1; i <= split("1 2 5 10 20 50", ticks); i++) {
    printf "<path d='M%d 48V%d' stroke='#ddd'/>\n", x(ticks[i]), height - 22
    text(x(ticks[i]) - 5, height - 8, ticks[i])
  }
  for (j = 1; j <= count; j++) {
    name = job = jobs[j]
    sub(/\/[a-z-]*seconds?$/, "", name)
    sub(/\//, ", ", name)
    text(10, 33 + 38 * j, name)
    for (c = 1; c <= columns; c++) {
      gain = median[job, "hdds"] / median[job, column[c]]
      if (job ~ /per-second/) gain = 1 / gain
      top = 4 + 38 * j + 10 * c
      printf "<path d='M%d %dH%d' stroke='%s' stroke-width='9'/>\n", x(1), top + 5, x(gain), colour[c]
      if (c == 1) text(x(gain < 1 ? 1 : gain) + 5, top + 8, sprintf("%.1f", gain))
    }
  }
  print "</svg>"
}
