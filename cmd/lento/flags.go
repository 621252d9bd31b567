package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/device"
)

// commonFlags returns the flags of every command.
func commonFlags() []cli.Flag {
	const group = "Everywhere"
	return []cli.Flag{
		withWords(&cli.StringFlag{Category: group, Name: "backend", Value: string(device.Auto),
			Usage: "`auto`, cpu or gpu; auto takes a GPU if the job fits and should end sooner there"}, device.Auto, device.CPU, device.GPU),
		&cli.StringFlag{Category: group, Name: "devices",
			Usage: "use the GPUs in `LIST`, all or such as 0,2; fits, stats and heuristics spread over them, others take the first"},
		&cli.IntFlag{Category: group, Name: "threads", DefaultText: "all", Usage: "use at most `N` threads"},
		&cli.Uint64Flag{Category: group, Name: "seed", Usage: "seed all random numbers with `N`"},
		switchFlag(group, "quiet", "print no progress and no notes; warnings remain"),
		switchFlag(group, "json", "print the result as one JSON object"),
	}
}

func switchFlag(group, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: group, Name: name, Usage: usage, DisableDefaultText: true}
}

func outputFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: usage}
}

// documentedFlag is what the help and the manual need of a flag.
type documentedFlag interface {
	cli.DocGenerationFlag
	cli.CategorizableFlag
}

// wordsFlag is a flag with the words that a shell offers as its value. A shell offers file names for any other flag.
type wordsFlag struct {
	documentedFlag
	words []string
}

func withWords[W ~string](flag documentedFlag, words ...W) cli.Flag {
	f := &wordsFlag{documentedFlag: flag}
	for _, word := range words {
		f.words = append(f.words, string(word))
	}
	return f
}

// plainFlag returns the flag without any words, so that its type tells the kind of its value.
func plainFlag(flag cli.Flag) cli.Flag {
	if f, ok := flag.(*wordsFlag); ok {
		return f.documentedFlag
	}
	return flag
}

func flagNames(flags []cli.Flag) (names []string) {
	for _, flag := range flags {
		names = append(names, flag.Names()[0])
	}
	return names
}

// textList is the values of a repeated flag. Unlike a string slice, it does not split them at commas.
type textList []string

func (p *textList) Set(text string) error {
	*p = append(*p, text)
	return nil
}

// Get implements flag.Getter.
func (p *textList) Get() any { return []string(*p) }

func (p *textList) String() string { return strings.Join(*p, " ") }

// texts returns the values of a flag whose Value is a textList.
func (r *run) texts(flag string) []string {
	if list, ok := r.Generic(flag).(*textList); ok {
		return *list
	}
	return nil
}

// take sets an option from a flag, if the user gave that flag. Otherwise the option keeps its value: the library's default,
// or the one that a statistics file records. T is the type of the flag's value.
func take[T int | uint64 | float64 | bool](r *run, flag string, option *T) {
	if r.IsSet(flag) {
		*option = r.Value(flag).(T)
	}
}

// takeText is [take] for text.
func takeText[T ~string](r *run, flag string, option *T) {
	if r.IsSet(flag) {
		*option = T(r.String(flag))
	}
}

// takeOptional is [take] for an option that is nil by default.
func takeOptional[T int | float64 | bool](r *run, flag string, option **T) {
	if r.IsSet(flag) {
		*option = new(r.Value(flag).(T))
	}
}

func withoutFlags(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return slices.Contains(names, f.Names()[0]) })
}
