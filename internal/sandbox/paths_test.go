package sandbox

import "testing"

func TestAHomeInOptIsClosed(t *testing.T) {
	t.Setenv("HOME", "/opt/ana")
	p := Policy{Write: []string{"/opt/ana/work"}, Read: []string{"/opt/ana/scripts"}, Temp: "/tmp/x"}
	for path, want := range map[string]bool{"/opt/ana/diary": false, "/opt/ana/work/a": true, "/opt/ana/scripts/a": true, "/opt/node/bin/node": true} {
		if got := p.Reaches(path, false); got != want {
			t.Errorf("%s is readable: %v, want %v", path, got, want)
		}
	}
}
