package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/backend"
	"github.com/lento/lento/cmd/lento/internal/slurm"
	"github.com/lento/lento/report"
)

const picturesGroup = "Pictures"

func figureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: picturesGroup, Name: "figure", DefaultText: "all, or the first", Usage: "write only the figure `NAME`"},
		&cli.StringFlag{Category: picturesGroup, Name: "figures", Usage: "write each figure to a file of its own in `DIR`"},
		withWords(&cli.StringFlag{Category: picturesGroup, Name: "format", Value: string(report.SVG),
			Usage: "write those files as `svg`, png or pdf"}, report.Formats()...),
	}
}

// pageFiles reads figureFlags, and the flag that names the page. No file of the page may replace anything that another word
// of the command line can stand for.
func (r *run) pageFiles(pathFlag string) (lento.PageFiles, error) {
	files := lento.PageFiles{Path: r.String(pathFlag), Figures: r.String("figures"), Figure: r.String("figure"), Inputs: r.Args().Slice()}
	takeText(r, "format", &files.Format)
	switch {
	case r.IsSet(pathFlag) && files.Path == "", r.IsSet("figures") && files.Figures == "":
		return files, usagef("--%s and --figures need a name", pathFlag)
	case r.IsSet("figure") && files.Path == "" && files.Figures == "":
		return files, usagef("--figure needs --%s FILE or --figures DIR", pathFlag)
	}
	for _, flag := range r.Command.Flags {
		name := flag.Names()[0]
		if r.IsSet(name) && !slices.Contains([]string{pathFlag, "figure", "figures", "format"}, name) {
			files.Inputs = append(files.Inputs, r.valuesOf(flag)...)
		}
	}
	return files, cmp.Or(r.notEmpty("figure"), r.oneOfItsWords("format"), files.Check())
}

// withReport gives a command and its subcommands --report. Each must set [result.page].
func withReport(c *cli.Command) *cli.Command {
	eachCommand([]*cli.Command{c}, func(c *cli.Command) {
		if c.Action != nil {
			c.Flags = append(append(c.Flags, figureFlags()...), &cli.StringFlag{Category: picturesGroup, Name: "report",
				Usage: "show the result in `FILE`: a page, or one figure if it ends in .svg, .png or .pdf"})
		}
	})
	return c
}

// withPictures runs a command, and then serves its --report. If only that fails, the result is still printed.
func (r *run) withPictures(command func(*run) (result, error)) (result, error) {
	if !slices.Contains(flagNames(r.Command.Flags), "report") {
		return command(r)
	}
	files, err := r.pageFiles("report")
	if err != nil {
		return result{}, err
	}
	res, err := command(r)
	if err != nil || files.Path == "" && files.Figures == "" {
		return res, err
	}
	page, err := res.page()
	if err != nil {
		return res, err
	}
	page.Facts = slices.Insert(page.Facts, 0, report.Fact{Name: "Command", Value: r.commandLine()})
	if res.outcome.Backend == backend.GPU && r.Command.Name != "bench" { // the page of bench names all its hardware
		page.Facts = append(page.Facts, report.Fact{Name: "Computed on", Value: res.outcome.Device})
	}
	written, err := files.Write(page, &res.outcome)
	if err == nil {
		res.outcome.Notes = append(res.outcome.Notes, "wrote "+someOf(written))
	}
	if files.Path == "/dev/stdout" {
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
			words = append(words, "--"+name)
			if value != "" {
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
	switch name := flag.Names()[0]; plainFlag(flag).(type) {
	case *cli.BoolFlag:
		return []string{""}
	case *cli.StringSliceFlag:
		return r.StringSlice(name)
	case *cli.GenericFlag:
		return r.texts(name)
	default:
		return []string{r.String(name)}
	}
}

// someOf lists words, without the middle of a long list.
func someOf(words []string) string {
	const first, last = 24, 4
	if n := len(words); n > first+last+1 {
		words = slices.Concat(words[:first], []string{fmt.Sprintf("... (%d more)", n-first-last)}, words[n-last:])
	}
	return strings.Join(words, " ")
}
