package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// mainFlags lists the flags that most users of a command need. Its help shows them first. A command that is not listed
// shows its own flags there.
var mainFlags = map[string]string{
	"sfa fit":        "output features expansion pca lag tica columns time",
	"sfa tune":       "output features expansion lag tica columns time group-by",
	"sfa timescales": "lags features dt angles columns time",
	"hsfa fit":       "output network features expansion shape labels",
	"hsfa tune":      "output network features expansion shape labels",
	"sqfa fit":       "labels output filters auto noise distance axes",
	"sqfa tune":      "labels output group-by axes filters",
	"stats sfa":      "output shard round map",
	"stats sqfa":     "labels output shard round map",
	"stats hsfa":     "output shard round map",
	"compare":        "labels methods filters auto folds group-by test axes",
	"monitor fit":    "output smooth confidence columns rows time",
	"monitor run":    "output alarms rows time",
	"transform":      "output by-sequence rows time",
	"predict":        "output posteriors by-sequence rows",
	"evaluate":       "labels confusion rows",
	"info":           "labels columns time missing",
}

// lastGroups are the groups of flags that many commands share, in the order in which they end a command's help.
var lastGroups = []string{"Naming data", "Pictures", "From statistics files", "On a Slurm cluster", "Everywhere"}

// flagGroup is a heading in a command's help, with its flags.
type flagGroup struct {
	Name  string
	Flags []cli.Flag
}

// flagGroups orders the flags of a command for its help. Within a group they keep the order of their declaration.
func flagGroups(c *cli.Command) []flagGroup {
	const mainGroup, ownGroup = "MAIN OPTIONS", "More options"
	main := strings.Fields(mainFlags[strings.TrimPrefix(c.HelpName, "lento ")])
	groups := []flagGroup{{Name: mainGroup}, {Name: ownGroup}}
	for _, flag := range c.VisibleFlags() {
		name := flag.(cli.CategorizableFlag).GetCategory()
		switch {
		case flag == cli.HelpFlag:
			name = "Everywhere"
		case slices.Contains(main, flag.Names()[0]), name == "" && len(main) == 0:
			name = mainGroup
		case name == "":
			name = ownGroup
		}
		at := slices.IndexFunc(groups, func(g flagGroup) bool { return g.Name == name })
		if at < 0 {
			at, groups = len(groups), append(groups, flagGroup{Name: name})
		}
		groups[at].Flags = append(groups[at].Flags, flag)
	}
	slices.SortStableFunc(groups[0].Flags, func(a, b cli.Flag) int {
		return cmp.Compare(slices.Index(main, a.Names()[0]), slices.Index(main, b.Names()[0]))
	})
	slices.SortStableFunc(groups, func(a, b flagGroup) int {
		return cmp.Compare(slices.Index(lastGroups, a.Name), slices.Index(lastGroups, b.Name))
	})
	return slices.DeleteFunc(groups, func(g flagGroup) bool { return len(g.Flags) == 0 })
}

const commandHelp = `NAME:
   {{template "helpNameTemplate" .}}

USAGE:
   {{template "usageTemplate" .}}

DESCRIPTION:
   {{template "descriptionTemplate" .}}
{{if .VisibleCommands}}
COMMANDS:{{template "visibleCommandTemplate" .}}
{{end -}}
{{range flagGroups .}}
{{.Name}}:
{{range .Flags}}   {{.}}
{{end}}{{end}}`

func printHelp(w io.Writer, template string, data any) {
	cli.HelpPrinterCustom(w, template, data, map[string]any{"flagGroups": flagGroups})
}
