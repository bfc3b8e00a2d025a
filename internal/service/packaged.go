package service

import (
	"os"
	"strings"
)

// packagedVariable is set by a package's units, which leave no record in the state folder.
const packagedVariable = "PINZA_PACKAGED_SERVICE"

// Packaged returns the systemd units that a package installs for every user.
func Packaged(program string) ([]Unit, error) {
	units, err := Setup{Manager: Systemd, Program: program, Env: map[string]string{packagedVariable: "1"}}.Units()
	for i, u := range units {
		units[i].Text = strings.Replace(u.Text, signature, "`pinza service install` overrides this with a unit that has your PATH", 1)
	}
	return units, err
}

// Managing returns the service that keeps a state folder's gateway running, if one does.
func Managing(state string) (Setup, bool) {
	if s, ok := Installed(state); ok {
		return s, true
	}
	return Setup{Manager: Systemd}, os.Getenv(packagedVariable) != ""
}
