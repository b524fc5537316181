# Draws the timelines of `sickness` as SVG.
function y(ms) { return 230 - 2 * (ms > 100 ? 100 : ms) }
function text(left, top, words, colour) { printf "<text x='%d' y='%d' fill='%s'>%s</text>\n", left, top, colour, words }

BEGIN {
  print "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='275' font-family='sans-serif' font-size='12'>"
  print "<rect width='720' height='275' fill='white'/>"
  for (disk = 1; disk <= 2; disk++) {
    printf "<rect x='%d' y='30' width='130' height='200' fill='#fdeee3'/>\n", 300 * disk - 210
    text(300 * disk - 185, 44, "disk " disk " is sick", "#555")
  }
  for (ms = 0; ms <= 100; ms += 25) {
    printf "<path d='M50 %dH690' stroke='#ddd'/>\n", y(ms)
    text(22, y(ms) + 4, ms, "#555")
  }
  for (second = 0; second <= 60; second += 10) text(44 + 10 * second, 248, second " s", "#555")
  text(20, 18, "Latency of the slowest of two readers, in ms (emulated disks)", "#000")
}

$1 == "timeline/2" && ($2 == "pid" || $2 == "tierd") && !drawn[$2]++ {
  colour = $2 == "tierd" ? "#1460aa" : "#b5451b"
  printf "<polyline fill='none' stroke-width='2' stroke='%s' points='", colour
  for (field = 3; field <= NF; field++) printf "%d,%d ", 10 * field + 25, y($field)
  print "'/>"
  text($2 == "tierd" ? 50 : 150, 268, $2 == "tierd" ? "with tierd" : "without (pid)", colour)
}

END { print "</svg>" }
