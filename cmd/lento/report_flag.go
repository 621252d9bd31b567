package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cmd/lento/internal/slurm"
	"github.com/lento/lento/report"
)

// withReport gives a command and its subcommands --report. One that does not set [run.page] gets its tables alone.
func withReport(c *cli.Command) *cli.Command {
	eachCommand([]*cli.Command{c}, func(c *cli.Command) {
		if c.Action != nil {
			c.Flags = append(append(c.Flags, figureFlags()...), &cli.StringFlag{Category: picturesGroup, Name: "report",
				Usage: "show the result in `FILE`: a page, or one figure if it ends in .svg, .png or .pdf"})
		}
	})
	return c
}

// withPictures runs a command, and serves its --report. If that fails the result is still good.
func (r *run) withPictures(command func(*run) (result, error)) (result, error) {
	out := r.pictures("report")
	if !slices.ContainsFunc(r.Command.Flags, func(f cli.Flag) bool { return f.Names()[0] == "report" }) {
		return command(r)
	}
	if err := out.check(); err != nil {
		return result{}, err
	}
	r.page = func() (*report.Page, error) { return &report.Page{Title: r.Command.HelpName}, nil }
	res, err := command(r)
	if err != nil || !r.IsSet("report") && !r.IsSet("figures") {
		return res, err
	}
	if err := r.release(); err != nil {
		return result{}, err
	}
	page, err := r.page()
	if err != nil {
		return res, err
	}
	page.Facts = slices.Insert(page.Facts, 0, report.Fact{Name: "Command", Value: r.commandLine()})
	if r.used.Kind == backend.GPU && r.Command.Name != "bench" { // whose page names all its hardware
		page.Facts = append(page.Facts, report.Fact{Name: "Computed on", Value: r.used.Name})
	}
	if page.Tables == nil {
		page.Tables = tablesOf(res)
	}
	files, err := out.write(page)
	if err == nil {
		r.notes = append(r.notes, "wrote "+someOf(files))
	}
	if out.path == "/dev/stdout" {
		r.App.Writer = r.App.ErrWriter // standard output holds the page alone
	}
	return res, err
}

// commandLine returns the command with the flags that bear on its result.
func (r *run) commandLine() string {
	return r.Command.HelpName + " " + r.withFlags(r.Args().Slice(), r.Command.Flags)
}

// withFlags returns the arguments, and those of the flags that are set and bear on a result.
func (r *run) withFlags(args []string, flags []cli.Flag) string {
	words := []string{someOf(shellWords(args...))}
	for _, flag := range flags {
		name := flag.Names()[0]
		if !r.IsSet(name) || slices.Contains([]string{"report", "figures", "figure", "format", "threads", "quiet", "json"}, name) {
			continue
		}
		for _, value := range r.valuesOf(flag) {
			if words = append(words, "--"+name); value != "" {
				words = append(words, shellWords(value)...)
			}
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// shellWords quotes the texts that a shell would not take as they are.
func shellWords(texts ...string) (words []string) {
	for _, word := range slurm.Text(texts...) {
		words = append(words, string(word))
	}
	return words
}

// valuesOf returns what a flag was set to: an empty string for a switch.
func (r *run) valuesOf(flag cli.Flag) []string {
	switch name := flag.Names()[0]; flag.(type) {
	case *cli.BoolFlag:
		return []string{""}
	case *cli.StringSliceFlag:
		return r.StringSlice(name)
	default:
		return []string{r.String(name)}
	}
}

// tablesOf returns what a command prints, with a table for each paragraph.
func tablesOf(res result) (tables []report.Table) {
	var text strings.Builder
	res.table(&text)
	for paragraph := range strings.SplitSeq(strings.Trim(text.String(), "\n"), "\n\n") {
		var t report.Table
		for row := range strings.SplitSeq(paragraph, "\n") {
			t.Rows = append(t.Rows, strings.Split(row, "\t"))
		}
		if len(t.Rows) > 1 && len(t.Rows[0]) == 1 && len(t.Rows[1]) > 2 {
			t.Title, t.Rows = t.Rows[0][0], t.Rows[1:]
		}
		if len(t.Rows[0]) > 2 {
			t.Header, t.Rows = t.Rows[0], t.Rows[1:]
		}
		tables = append(tables, t)
	}
	return tables
}
