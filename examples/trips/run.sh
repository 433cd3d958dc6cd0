#!/bin/sh
# Trips with their own ends on two-way streets. A fifth of the travel times were not recorded.
# Writes into the current folder.
set -eu
here=$(dirname "$0")

awk 'function seen(time) { return rand() < 0.2 ? "" : sprintf("%.1f", time + 2 * rand()) }
BEGIN {
  srand(1); split("home school centre harbour", place)
  print "origin,destination,traffic,time_bridge,time_park,time_lane,time_quay,time_ring"
  for (trip = 1; trip <= 600; trip++) {
    from = int(4 * rand()); to = (from + 1 + int(3 * rand())) % 4; traffic = rand()
    printf "%s,%s,%.2f,%s,%s,%s,%s,%s\n", place[from + 1], place[to + 1], traffic,
      seen(3 + 20 * traffic), seen(6), seen(4), seen(3 + 9 * traffic), seen(12)
  }
}' > trips.csv

pllf tune trips.csv --targets 'time_*' --problem shortest-path --graph "$here/streets.csv" \
  --from origin --to destination --out model

printf 'origin,destination,traffic\nhome,harbour,0.1\nhome,harbour,0.9\nharbour,home,0.1\n' > new.csv
pllf decide model new.csv
