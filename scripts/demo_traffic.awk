# Prints made-up visits as CSV, for the `days` days up to the Unix time `now`. Each day brings new
# people, and brings back earlier ones, the more recent the more likely.
BEGIN {
  srand(1)
  pages = split("home docs blog pricing download docs/quick-start changelog signup", page)
  print "time,visitor,page"
  for (day = 0; day < days; day++) {
    time = now - (days - 1 - day) * 86400
    weekend = (int(time / 86400) + 3) % 7 >= 5
    since_launch = day - (days - 38)
    buzz = since_launch < 0 ? 0 : 5200 * exp(-since_launch / 2.5) + 400
    visitors = (1500 + 14 * day + buzz) * (weekend ? 0.62 : 1) * (0.93 + 0.14 * rand())
    for (i = 0; i < visitors; i++) {
      visitor = rand() < 0.25 ? ++people : int(people * (1 - rand() ^ 5))
      for (p = 1; p <= pages; p++) {
        if (rand() < 0.85 / p ^ 1.3) printf "%d,%d,%s\n", time, visitor, page[p]
      }
    }
  }
}
