-- The parts of omegaUp's tables that a grader touches, with their widths and keys.
CREATE TABLE Identities (identity_id INT PRIMARY KEY, username VARCHAR(50) NOT NULL);
CREATE TABLE Problems (problem_id INT AUTO_INCREMENT PRIMARY KEY, alias VARCHAR(32) NOT NULL UNIQUE);
CREATE TABLE Problemset_Problems (
  problemset_id INT, problem_id INT, points DOUBLE NOT NULL, PRIMARY KEY (problemset_id, problem_id));
CREATE TABLE Contests (
  problemset_id INT PRIMARY KEY,
  alias VARCHAR(32) NOT NULL,
  penalty_type ENUM('contest_start', 'problem_open', 'runtime', 'none') NOT NULL,
  score_mode ENUM('partial', 'all_or_nothing', 'max_per_group') NOT NULL);
CREATE TABLE Submissions (
  submission_id INT AUTO_INCREMENT PRIMARY KEY,
  current_run_id INT,
  identity_id INT NOT NULL,
  problem_id INT NOT NULL,
  problemset_id INT,
  guid CHAR(32) NOT NULL UNIQUE,
  language VARCHAR(16) NOT NULL,
  status ENUM('new', 'waiting', 'compiling', 'running', 'ready', 'uploading') NOT NULL,
  verdict ENUM('AC', 'PA', 'PE', 'WA', 'TLE', 'OLE', 'MLE', 'RTE', 'RFE', 'CE', 'JE', 'VE') NOT NULL,
  submit_delay INT NOT NULL DEFAULT 0);
CREATE TABLE Runs (
  run_id INT AUTO_INCREMENT PRIMARY KEY,
  submission_id INT NOT NULL,
  version CHAR(40) NOT NULL,
  status ENUM('new', 'waiting', 'compiling', 'running', 'ready', 'uploading') NOT NULL,
  verdict ENUM('AC', 'PA', 'PE', 'WA', 'TLE', 'OLE', 'MLE', 'RTE', 'RFE', 'CE', 'JE', 'VE') NOT NULL,
  runtime INT NOT NULL DEFAULT 0,
  penalty INT NOT NULL DEFAULT 0,
  memory INT NOT NULL DEFAULT 0,
  score DOUBLE NOT NULL DEFAULT 0,
  contest_score DOUBLE,
  time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  judged_by CHAR(32),
  UNIQUE (submission_id, version),
  KEY (status, submission_id));
CREATE TABLE Runs_Groups (
  case_run_id INT AUTO_INCREMENT PRIMARY KEY,
  run_id INT NOT NULL,
  group_name CHAR(40) NOT NULL,
  score DOUBLE NOT NULL,
  verdict ENUM('AC', 'PA', 'PE', 'WA', 'TLE', 'OLE', 'MLE', 'RTE', 'RFE', 'CE', 'JE', 'VE') NOT NULL,
  UNIQUE (run_id, group_name));

-- Not omegaUp's: every committed write to a run, for the tests to count.
CREATE TABLE History (seq INT AUTO_INCREMENT PRIMARY KEY, run_id INT, status VARCHAR(16), KEY (run_id));
CREATE TRIGGER history AFTER UPDATE ON Runs FOR EACH ROW
  INSERT INTO History (run_id, status) VALUES (NEW.run_id, NEW.status);
