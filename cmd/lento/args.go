package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// asUsage marks err, which may be nil, as the command line's fault.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// onUsageError rewords the flag package's messages, which spell flags with one dash.
func onUsageError(c *cli.Context, err error, _ bool) error {
	message := strings.NewReplacer(
		"flag provided but not defined: -", "unknown flag --", "for flag -", "for --", "for -", "for --", ": parse error", "",
	).Replace(err.Error())
	return usagef("%s; see '%s --help'", message, c.Command.HelpName)
}

// flagsFirst reorders a command line as the command's words, its flags and then its files, since the parser stops at
// the first file. So flags may stand anywhere.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	takesValue := map[string]bool{} // a name means the same kind of flag in every command
	eachCommand(app.Commands, func(c *cli.Command) {
		for _, flag := range c.Flags {
			for _, name := range flag.Names() {
				_, isSwitch := flag.(*cli.BoolFlag)
				takesValue[name] = !isSwitch
			}
		}
	})
	var flags, words []string
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			words, rest = append(words, rest[1:]...), rest[:1]
		case len(arg) < 2 || arg[0] != '-':
			words = append(words, arg)
		case !takesValue[strings.TrimLeft(arg, "-")]:
			flags = append(flags, arg)
		case len(rest) == 1:
			return nil, usagef("%s needs a value", arg)
		default:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		}
	}
	if len(words) > 0 && words[0] == "help" {
		words, flags = words[1:], []string{"--help"}
	}
	path, err := commandPath(app, words, flags)
	if err != nil {
		return nil, err
	}
	files := words[len(path):]
	if slices.ContainsFunc(flags, isHelp) {
		flags, files = []string{"--help"}, nil
	}
	if len(files) > 0 {
		flags = append(flags, "--")
	}
	return slices.Concat(args[:1], path, flags, files), nil
}

func isHelp(flag string) bool { return flag == "-h" || flag == "--help" || flag == "-help" }

// commandPath returns the leading words that name a command.
func commandPath(app *cli.App, words, flags []string) ([]string, error) {
	choices, depth, runnable := app.Commands, 0, false
	for ; depth < len(words); depth++ {
		i := slices.IndexFunc(choices, func(c *cli.Command) bool { return c.Name == words[depth] })
		if i < 0 {
			break
		}
		choices, runnable = choices[i].Subcommands, choices[i].Action != nil
	}
	if runnable || depth == len(words) && (depth == 0 || slices.ContainsFunc(flags, isHelp)) {
		return words[:depth], nil
	}
	var names []string
	for _, c := range choices {
		names = append(names, c.Name)
	}
	prefix := strings.Join(append([]string{app.Name}, words[:depth]...), " ")
	if depth == len(words) {
		return nil, usagef("'%s' needs one of: %s", prefix, strings.Join(names, ", "))
	}
	return nil, usagef("unknown command %q: '%s' takes one of: %s", words[depth], prefix, strings.Join(names, ", "))
}

// atLeast refuses a value below least for any of the named integer flags that the user gave.
func atLeast(c *cli.Context, least int, names ...string) error {
	for _, name := range names {
		if c.IsSet(name) && c.Int(name) < least {
			return usagef("--%s must be at least %d, not %d", name, least, c.Int(name))
		}
	}
	return nil
}

// needArgs checks the number of arguments. A negative most sets no limit.
func needArgs(c *cli.Context, least, most int) error {
	if c.NArg() < least {
		return usagef("an argument is missing: the usage is '%s %s'", c.Command.HelpName, c.Command.ArgsUsage)
	}
	if most >= 0 && c.NArg() > most {
		return usagef("unexpected argument %q; see '%s --help'", c.Args().Get(most), c.Command.HelpName)
	}
	return nil
}
