title: A stack
points: 10
languages: [c]
build: make # the student's own Makefile
