package shell

import "testing"

func TestOnlyPlainCallsCountAsReadOnly(t *testing.T) {
	for command, want := range map[string]bool{
		`ls -l "my dir" 2>/dev/null | grep 'a;b' && echo ok 2>&1`: true,
		"ls; touch x": false, "ls $(touch x)": false, "ls `touch x`": false, "./ls": false, "ls > x": false, "ls >&x": false,
		"PATH=. ls": false, "cat <(touch x)": false, "ls() { touch x; }; ls": false, "echo ${a:=b}": false, "ls '": false,
		"printf -v PATH .; ls": false,
	} {
		if got := parse(command).onlyReads(); got != want {
			t.Errorf("%s: got %t", command, got)
		}
	}
}
