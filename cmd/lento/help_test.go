package main

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestMainFlagsExist(t *testing.T) {
	commands := map[string][]string{}
	for _, e := range entries("", newApp(io.Discard, io.Discard).Commands) {
		commands[e.name] = flagNames(e.Flags)
	}
	for command, names := range mainFlags {
		for name := range strings.FieldsSeq(names) {
			if !slices.Contains(commands[command], name) {
				t.Errorf("%s has no --%s", command, name)
			}
		}
	}
}
