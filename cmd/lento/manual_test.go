package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	tm "github.com/lento/lento/internal/test/testmath"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/commands.md")

const generatedFrom = "<!-- make docs generates the rest of this page from the code. -->\n"

// entry is a command in the manual.
type entry struct {
	name string
	*cli.Command
	groups map[string]string // the rows of its flags, by their category
}

func entries(path string, commands []*cli.Command) (all []entry) {
	for _, c := range commands {
		e := entry{strings.TrimSpace(path + " " + c.Name), c, map[string]string{}}
		for _, f := range c.VisibleFlags() {
			names, usage, _ := strings.Cut(f.String(), "\t")
			names, _, _ = strings.Cut(names, " [ ")
			e.groups[f.(cli.CategorizableFlag).GetCategory()] += fmt.Sprintf("| `%s` | %s |\n", names, escape.Replace(usage))
		}
		if c.Action != nil && !c.Hidden {
			all = append(all, e)
		}
		all = append(all, entries(e.name, c.Subcommands)...)
	}
	return all
}

var escape = strings.NewReplacer("|", `\|`, "*", `\*`, "`", "", "<", `\<`, "~", `\~`, "](", `]\(`)

// sharedGroups returns the groups of flags that several commands have alike, which the page lists once.
func sharedGroups(all []entry) map[string]string {
	shared, uses := map[string]string{}, map[string]int{"": 2}
	for _, e := range all {
		for group, rows := range e.groups {
			uses[rows]++
			if group != "" && uses[rows] > uses[shared[group]] {
				shared[group] = rows
			}
		}
	}
	return shared
}

const flagHeading = "\n| Flag | Meaning |\n|---|---|\n"

func (e entry) write(t *testing.T, page io.Writer, shared map[string]string) {
	about, example, _ := strings.Cut(e.Description, "Example")
	if _, example, _ = strings.Cut(example, "\n"); !strings.Contains(example, "lento "+e.name) {
		t.Errorf("the help of %s has no example of it", e.name)
	}
	line(page, "\n## %s\n\n    %s\n", e.name, strings.TrimSpace("lento "+e.name+" "+e.ArgsUsage))
	line(page, "%s", escape.Replace(strings.TrimSpace(strings.ToUpper(e.Usage[:1])+e.Usage[1:]+".\n"+about)))
	line(page, "\n  %s", strings.ReplaceAll(example, "\n", "\n  "))
	var own string
	var links []string
	for _, group := range slices.Sorted(maps.Keys(e.groups)) {
		if rows := e.groups[group]; rows != shared[group] {
			own += rows
		} else if group != "Everywhere" {
			links = append(links, fmt.Sprintf("[%s](#%s)", group, strings.NewReplacer(" ", "-", ",", "").Replace(strings.ToLower(group))))
		}
	}
	if own != "" {
		line(page, "%s", strings.TrimSuffix(flagHeading+own, "\n"))
	}
	if links != nil {
		line(page, "\nMore flags: %s.", strings.Join(links, ", "))
	}
}

func TestCommandsPage(t *testing.T) {
	const path = "../../docs/commands.md"
	text, err := os.ReadFile(path)
	tm.Must(t, err)
	head, _, _ := strings.Cut(string(text), generatedFrom)
	var page strings.Builder
	page.WriteString(head + generatedFrom)
	all := entries("", newApp(io.Discard, io.Discard).Commands)
	shared := sharedGroups(all)
	for _, e := range all {
		e.write(t, &page, shared)
		if !strings.Contains(head, "`"+e.name+"`") {
			t.Errorf("the table of commands lacks `%s`", e.name)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(shared)) {
		fmt.Fprintf(&page, "\n## %s\n%s%s", group, flagHeading, shared[group])
	}
	if *update {
		tm.Must(t, os.WriteFile(path, []byte(page.String()), 0o600))
	} else if page.String() != string(text) {
		t.Error("docs/commands.md is stale: run make docs")
	}
}
