#!/bin/sh
# A battery that starts each day at another charge. Writes into the current folder.
set -eu
here=$(dirname "$0")

awk 'BEGIN {
  srand(1); print "day,sun,load,charge,night,morning,noon,evening"
  for (day = 1; day <= 300; day++) {
    sun = rand(); load = rand()
    printf "%d,%.2f,%.2f,%.1f,%.1f,%.1f,%.1f,%.1f\n", day, sun, load, 2 * rand(), 30 + 10 * rand(),
      25 + 30 * load + 10 * rand(), 60 - 50 * sun + 10 * rand(), 25 + 40 * load + 10 / (rand() + 0.1)
  }
}' > days.csv

pllf tune days.csv --targets night --targets morning --targets noon --targets evening \
  --problem lp --lp "$here/battery.lp" --set start=charge --time day --out model

printf 'sun,load,charge\n0.9,0.8,0\n0.9,0.8,2\n' > tomorrow.csv
pllf decide model tomorrow.csv
