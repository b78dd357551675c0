# A made-up contest. It has no start_time, so it waits until staff write "start" to its control file.
name: Practice contest
duration: 2:00:00
scoreboard_freeze_duration: 0:30:00
penalty_time: 0:20:00
