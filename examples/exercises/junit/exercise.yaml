title: A bank account
points: 10
languages: [java]
weights:
  hidden: 2
