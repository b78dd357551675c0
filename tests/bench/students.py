"""Made-up classes for classroom.py. The problem: given n numbers, print the distinct ones in order.

Each function gives the source of one student, who solves it in one of the ways that a class would."""
import random

# Each with the headers that it needs, besides <iostream>.
CPP = [
    ("vector algorithm",
     "vector<int> v(n); for (int &x : v) cin >> x; sort(v.begin(), v.end());\n"
     "v.erase(unique(v.begin(), v.end()), v.end()); for (int x : v) cout << x << '\\n';"),
    ("set",
     "set<int> s; for (int i = 0, x; i < n; i++) { cin >> x; s.insert(x); } for (int x : s) cout << x << '\\n';"),
    ("map",
     "map<long long, int> m; for (int i = 0; i < n; i++) { long long x; cin >> x; m[x]++; }\n"
     "for (auto [x, count] : m) cout << x << '\\n';"),
    ("queue vector",
     "priority_queue<int, vector<int>, greater<int>> q; for (int i = 0, x; i < n; i++) { cin >> x; q.push(x); }\n"
     "for (int last = -1; !q.empty(); last = q.top(), q.pop()) if (q.top() != last) cout << q.top() << '\\n';"),
    ("algorithm",
     "static int a[100000]; for (int i = 0; i < n; i++) cin >> a[i]; sort(a, a + n);\n"
     "for (int i = 0; i < n; i++) if (!i || a[i] != a[i - 1]) cout << a[i] << '\\n';"),
]
# How likely a student is to include a header out of habit.
HABITS = {"vector": 0.5, "string": 0.5, "algorithm": 0.4, "cmath": 0.2, "cstdlib": 0.2, "iomanip": 0.1}

C = [
    "#include <stdlib.h>\nint a[100000];\n"
    "int by_value(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }\n"
    'int main(void) { int n; scanf("%d", &n); for (int i = 0; i < n; i++) scanf("%d", &a[i]);\n'
    "qsort(a, n, sizeof(int), by_value);\n"
    'for (int i = 0; i < n; i++) if (!i || a[i] != a[i - 1]) printf("%d\\n", a[i]); return 0; }',
    'int main() { int n, x, seen[10000] = {0}; scanf("%d", &n); while (n--) { scanf("%d", &x); seen[x] = 1; }\n'
    'for (x = 0; x < 10000; x++) if (seen[x]) printf("%d\\n", x); return 0; }',
    "#include <stdlib.h>\ntypedef struct node { int x; struct node *left, *right; } node;\n"
    "node *add(node *t, int x) { if (!t) { t = calloc(1, sizeof *t); t->x = x; }\n"
    "else if (x < t->x) t->left = add(t->left, x); else if (x > t->x) t->right = add(t->right, x); return t; }\n"
    'void show(node *t) { if (t) { show(t->left); printf("%d\\n", t->x); show(t->right); } }\n'
    'int main(void) { int n, x; node *t = NULL; scanf("%d", &n); while (scanf("%d", &x) == 1) t = add(t, x);\n'
    "show(t); }",
    "#include <string.h>\n#include <math.h>\nint a[100000];\n"
    'int main(void) { int n, m = 0; scanf("%d", &n); while (n--) { int x, i = 0; scanf("%d", &x);\n'
    "while (i < m && a[i] < x) i++; if (i < m && a[i] == x) continue;\n"
    "memmove(a + i + 1, a + i, (m++ - i) * sizeof x); a[i] = x; }\n"
    'for (int i = 0; i < m; i++) printf("%d\\n", a[i]); }',
]

PYTHON = [
    "n = int(input())\nfor x in sorted(set(map(int, input().split()))):\n    print(x)",
    "import sys\n\ndef main():\n    numbers = [int(word) for word in sys.stdin.read().split()[1:]]\n"
    "    print('\\n'.join(str(x) for x in sorted(set(numbers))))\n\nif __name__ == '__main__':\n    main()",
    "from collections import Counter\ninput()\ncounts = Counter(int(x) for x in input().split())\n"
    "for x in sorted(counts):\n    print(x)",
    "n = int(input())\nnumbers = list(map(int, input().split()))\nnumbers.sort()\nfor i in range(n):\n"
    "    if i == 0 or numbers[i] != numbers[i - 1]:\n        print(numbers[i])",
    "import heapq\ninput()\nheap = list({int(x) for x in input().split()})\nheapq.heapify(heap)\n"
    "while heap:\n    print(heapq.heappop(heap))",
    "from typing import List\n\ndef distinct(numbers: List[int]) -> List[int]:\n    return sorted(set(numbers))\n\n"
    "input()\nprint(*distinct([int(x) for x in input().split()]), sep='\\n')",
    "import math\nimport sys\ninput()\nseen = {}\nfor word in input().split():\n    seen[int(word)] = True\n"
    "for x in sorted(seen):\n    print(x)\nsys.exit(0)",
    "import re\ninput()\nfor x in sorted({int(x) for x in re.findall(r'\\d+', input())}):\n    print(x)",
]

SCANNER = "Scanner in = new Scanner(System.in); int n = in.nextInt();\n"
READER = "BufferedReader in = new BufferedReader(new InputStreamReader(System.in)); in.readLine();\n"
JAVA = [
    SCANNER + "Set<Integer> s = new TreeSet<>(); while (n-- > 0) s.add(in.nextInt());\n"
    "for (int x : s) System.out.println(x);",
    SCANNER + "int[] a = new int[n]; for (int i = 0; i < n; i++) a[i] = in.nextInt(); Arrays.sort(a);\n"
    'for (int i = 0; i < n; i++) if (i == 0 || a[i] != a[i - 1]) System.out.print(a[i] + "\\n");',
    READER + "StringTokenizer words = new StringTokenizer(in.readLine()); boolean[] seen = new boolean[10000];\n"
    "while (words.hasMoreTokens()) seen[Integer.parseInt(words.nextToken())] = true;\n"
    "StringBuilder out = new StringBuilder();\n"
    "for (int x = 0; x < seen.length; x++) if (seen[x]) out.append(x).append('\\n'); System.out.print(out);",
    READER + 'Arrays.stream(in.readLine().split(" ")).mapToInt(Integer::parseInt).distinct().sorted()\n'
    ".forEach(System.out::println);",
    SCANNER + "Set<Integer> s = new HashSet<>(); while (in.hasNextInt()) s.add(in.nextInt());\n"
    "List<Integer> list = new ArrayList<>(s); Collections.sort(list); for (int x : list) System.out.println(x);",
]


def cpp_with(student, headers):
    return ("".join(f"#include <{header}>\n" for header in headers) +
            f"using namespace std;\nvolatile int student = {student};\nint main() {{\n"
            f"ios::sync_with_stdio(false); int n; cin >> n;\n{CPP[student % len(CPP)][1]}\n}}\n")


def bits(student):
    return cpp_with(student, ["bits/stdc++.h"])


def cpp(student):
    chance = random.Random(student)
    habits = [header for header, share in HABITS.items() if chance.random() < share]
    headers = sorted({"iostream", *CPP[student % len(CPP)][0].split(), *habits})
    chance.shuffle(headers)
    return f"// Student {student}\n" + cpp_with(student, headers)


def c(student):
    return f"#include <stdio.h>\n{C[student % len(C)]}\nvolatile int student = {student};\n"


def python(student):
    return f"# Student {student}\n{PYTHON[student % len(PYTHON)]}\n"


def java(student):
    return (f"import java.io.*;\nimport java.util.*;\npublic class Main {{ static int student = {student};\n"
            f"public static void main(String[] args) throws IOException {{\n{JAVA[student % len(JAVA)]}\n}} }}\n")
