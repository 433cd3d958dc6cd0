\ A 2 MWh, 1 MW battery over four periods. Each item is the energy bought in a period.
\ The right-hand side of `start` is the charge that the day begins with.
Minimize
 cost: night + morning + noon + evening
Subject To
 start: level1 - night = 1
 second: level2 - level1 - morning = 0
 third: level3 - level2 - noon = 0
 last: level4 - level3 - evening = 0
Bounds
 -1 <= night <= 1
 -1 <= morning <= 1
 -1 <= noon <= 1
 -1 <= evening <= 1
 level1 <= 2
 level2 <= 2
 level3 <= 2
 level4 = 1
End
