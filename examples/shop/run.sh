#!/bin/sh
# A shop with slow and fast sellers, each with its own margin. Writes into the current folder.
set -eu

awk 'BEGIN {
  srand(1); print "day,product,usual_sales,margin,promotion,sold"
  for (day = 1; day <= 120; day++)
    for (product = 1; product <= 30; product++) {
      usual = 2 * product; promotion = rand() < 0.2
      printf "%d,p%d,%d,%d,%d,%d\n", day, product, usual, 1 + product % 8, promotion,
        usual * (1 + promotion) * (rand() + rand())
    }
}' > sales.csv

pllf tune sales.csv --targets sold --group day --item product --time day \
  --problem newsvendor --underage margin --overage 2 --residual-scale usual_sales \
  --keep usual_sales --out model

# Each night, refit on the newest rows without searching again.
pllf tune sales.csv --recipe model --out model

printf 'day,product,usual_sales,margin,promotion\n121,p7,14,8,0\n121,p8,16,1,0\n' > tomorrow.csv
pllf decide model tomorrow.csv
