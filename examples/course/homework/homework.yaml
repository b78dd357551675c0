name: Homework 1
due: 2026-03-02 23:59 Europe/Madrid
late_penalty: 10%/day
points:
  sum: 4
  mean: 6
