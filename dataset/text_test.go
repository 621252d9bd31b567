package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func asUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestDialectsGiveTheCleanResult(t *testing.T) {
	const clean = "a,b\n1.5,-2\n1234.5,4\n0.25,-7\n"
	for name, content := range map[string]string{
		"clean":             clean,
		"no last line end":  strings.TrimSpace(clean),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":               "\ufeff" + clean,
		"UTF-16":            asUTF16("\ufeff"+clean, false),
		"UTF-16 BE":         asUTF16("\ufeff"+clean, true),
		"UTF-16 unmarked":   asUTF16(clean, false),
		"gzip":              string(gzipped([]byte(clean))),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"bars":              strings.ReplaceAll(clean, ",", " | "),
		"blanks":            "  a   b\n 1.5 \t -2 \n1234.5 4\n0.25    -7\n",
		"decimal commas":    "a;b\n1,5;-2\n1234,5;4\n0,25;-7\n",
		"commas and blanks": "a b\n1,5 -2\n1234,5 4\n0,25 -7\n",
		"quoted commas":     "a,b\n\"1,5\",-2\n\"1234,5\",4\n\"0,25\",-7\n",
		"German thousands":  "a;b\n1,5;-2\n1.234,5;4\n0,25;-7\n",
		"French thousands":  "a;b\n1,5;\u22122\n1\u202f234,5;4\n0,25;\u22127\n",
		"English thousands": "a,b\n1.5,-2\n\"1,234.5\",4\n0.25,-7\n",
		"Fortran":           "a b\n0.15D+01 -2.\n1.2345d3 +4\n.25E0 -7\n",
		"all quoted":        "\"a\",\"b\"\n\"1.5\",\"-2\"\n\"1234.5\",\"4\"\n\"0.25\",\"-7\"\n",
		"Excel's hint":      "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"titles":            "Run 7\nExported 2024-01-01\n\n" + clean,
		"padded title":      "Run 7,\n,\n" + clean + ",\n,\n",
		"units":             "a,b\n[m],kg\n1.5,-2\n1234.5,4\n0.25,-7\n",
		"comments":          "# by hand\na,b\n1.5,-2\n# 9,9\n1234.5,4\n\n0.25,-7\n% end\n",
		"NumPy's header":    "# a b\n1.5 -2\n1234.5 4\n0.25 -7\n",
		"Markdown fence":    "```csv\n" + clean + "```\n",
		"empty columns":     ",a,,b,,\n,1.5,,-2,,\n,1234.5,,4,,\n,0.25,,-7,,\n",
		"trailing commas":   "a,b\n1.5,-2,\n1234.5,4,\n0.25,-7,\n",
		"R's row names":     "\"a\",\"b\"\n\"1\",1.5,-2\n\"2\",1234.5,4\n\"3\",0.25,-7\n",
		"pandas' index":     ",a,b\n7,1.5,-2\n2,1234.5,4\n5,0.25,-7\n",
		"text and dates":    "day,a,note,b\n1/2/24,1.5,\"x, \"\"y\"\"\nz\",-2\n2/2/24,1234.5,5\" nail,4\n3/2/24,0.25,,-7\n",
		"names with a #":    "tag,a,b\nx,1.5,-2\n#12,1234.5,4\ny,0.25,-7\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := wantRows(t, "1.5 -2, 1234.5 4, 0.25 -7", Options{}, csv(t, content))
			if l := s.Layout(); !slices.Equal(l.Names, []string{"a", "b"}) || !l.Table {
				t.Errorf("layout %+v", l)
			}
		})
	}
}

func TestTextRows(t *testing.T) {
	for _, c := range []struct {
		name, content string
		opt           Options
		want, warning string
	}{
		{"no header", "3,1\n2,5\n9,4\n", Options{}, "3 1, 2 5, 9 4", ""},
		{"one column", "x\n3\n\n2.5\n\n", Options{}, "3, _ | 2.5", ""},
		{"one column with commas", "x\n3,5\n2,25\n", Options{}, "3.5, 2.25", "--delimiter comma"},
		{"two integers or one number", "3,5\n2,25\n", Options{Decimal: "comma"}, "3.5, 2.25", ""},
		{"missing values", "a,b\n1,2\n,3\n4,NA\n5,6\nnan,1\n,\n7,8\n", Options{}, "1 2, _, _ | 5 6, _, _ | 7 8", "--columns"},
		{"first row missing", "NA,NA\n3.5,2\n1,6\n", Options{}, "_ | 3.5 2, 1 6", ""},
		{"missing word", "a,b\n?,?\n1,2\n5,6\n", Options{Missing: "?"}, "_ | 1 2, 5 6", ""},
		{"missing code", "a;b\n1,5;2\n-9,0;-9\n5;6\n", Options{Missing: "-9"}, "1.5 2, _ | 5 6", ""},
		{"missing infinity", "a,b\n1,2\ninf,inf\n5,6\n", Options{Missing: "inf"}, "1 2, _ | 5 6", ""},
		{"booleans", "a,b\n1,TRUE\n5,false\n", Options{}, "1 1, 5 0", ""},
		{"long Fortran exponent", "1.5-100 2\n3 4\n", Options{}, "1.5e-100 2, 3 4", ""},
		{"pandas' names", "0,1,2\n.5,3,1\n4,.5,2\n7,1,.5\n", Options{}, "0.5 3 1, 4 0.5 2, 7 1 0.5", ""},
		{"pandas' names over integers", "0,1,2,3\n9,3,1,7\n4,8,2,2\n", Options{}, "9 3 1 7, 4 8 2 2", "--header no"},
		{"pandas' names over rising rows", "0,1,2,3\n.5,3,4,7\n.2,5,6,9\n", Options{}, "0.5 3 4 7, 0.2 5 6 9", "--header no"},
		{"pandas' names and a word", "0,1,y\n.5,3,1\n4,.5,0\n", Options{Labels: "y"}, "0.5 3=1, 4 0.5=0", ""},
		{"pandas' series", ",0\n0,.5\n1,.25\n", Options{}, "0.5, 0.25", ""},
		{"pandas' bare series", "0\n.5\n.25\n", Options{}, "0, 0.5, 0.25", "--header yes"},
		{"joined frames", ",a\n0,.5\n1,3\n0,7\n1,2\n", Options{}, "0.5, 3, 7, 2", "row counter"},
		{"quoted numbers as names", "\"400\",\"410\"\n.5,3\n4,2\n", Options{}, "0.5 3, 4 2", ""},
		{"years", "land,2001,2002\na,.5,3\nb,4,.5\n", Options{}, "0.5 3, 4 0.5", "--header no"},
		{"fine wavelengths", "1.5,2,2.5,3,3.5,4\n1,5,2,4,3,3\n7,1,1,2,8,3\n", Options{}, "1 5 2 4 3 3, 7 1 1 2 8 3", "--header no"},
		{"a few durations", "time_spent,x\n1,5\n3,2\n4,2\n8,1\n7,9\n", Options{}, "1 5, 3 2, 4 2, 8 1, 7 9", ""},
		{"true as a name", "true,pred\n.5,3\n4,2\n", Options{Columns: "true"}, "0.5, 4", ""},
		{"settings", "Device,X1\nRate,100\na,b\n.5,3\n4,2\n1,1\n7,2\n", Options{Columns: "b"}, "3, 2, 1, 2", ""},
		{"settings above times", "Rate,100\nwhen,x\n10:00,3\n10:01,2\n10:02,5\n", Options{Columns: "x"}, "3, 2, 5", ""},
		{"sine and cosine", "0,1\n.6,.8\n.8,.6\n", Options{}, "0 1, 0.6 0.8, 0.8 0.6", "--header yes"},
		{"wavelengths", "kind,400,410,420\na,.5,3,1\nb,4,.5,2\na,7,1,.5\n", Options{Labels: "1"},
			"0.5 3 1=a, 4 0.5 2=b, 7 1 0.5=a", "--header no"},
		{"header by decree", "7,3\n1,2\n5,6\n", Options{Header: "yes", Delimiter: "comma"}, "1 2, 5 6", ""},
		{"thousands by decree", "a\tb\n1,234\t2\n5\t6\n", Options{Decimal: "point"}, "1234 2, 5 6", ""},
		{"transposed", "a,1,3,5\nb,2,4,6\n", Options{Transpose: true, Columns: "b,a"}, "2 1, 4 3, 6 5", ""},
		{"tabs and blanks", "1\t200 300\n4\t500 600\n", Options{}, "1 200 300, 4 500 600", ""},
		{"header too short", "a,b\n1,5,2,5\n3,1,4,2\n", Options{}, "1 5 2 5, 3 1 4 2", "line 1 was skipped"},
		{"one name short", "a,b\n1.5,5,2\n3,1,4\n", Options{}, "1.5 5 2, 3 1 4", "one name short"},
		{"unknown units", "a,b\nmT,mT\n1,2\n5,3\n", Options{Columns: "2"}, "2, 3", "line 2 was skipped"},
		{"labels as given", "x,y\n1,01\n7,1.0\n3,NA\n", Options{Labels: "y"}, "1=01, 7=1.0, _", "lack of a label"},
		{"quoted NA", "x,y\n1,EU\n7,\"NA\"\n3,NA\n", Options{Labels: "y"}, "1=EU, 7=NA, _", "lack of a label"},
		{"Windows-1252", "x,y\n1,B\xe4r\n7,\x80\n", Options{Labels: "last"}, "1=Bär, 7=€", ""},
		{"labels with commas", "x;y\n1,5;0,5\n7;2\n", Options{Labels: "2"}, "1.5=0.5, 7=2", ""},
		{"0 is a class", "x,y\n1,0\n7,1\n", Options{Labels: "y", Missing: "0"}, "1=0, 7=1", ""},
		{"footer left out", "a,b\n1,2\n5,6\nthe end\n", Options{Rows: "-2"}, "1 2, 5 6", ""},
		{"empty column", "a,b,c\n1,,2\n5,,6\n", Options{}, "1 2, 5 6", `"b"...no values`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := wantRows(t, c.want, c.opt, csv(t, c.content))
			if c.warning != "" {
				wantWarning(t, s, c.warning)
			}
		})
	}
}

func TestTextFaultsAreErrorsWithTheirPlace(t *testing.T) {
	long := series("a,b,c\n", 30000, func(i int) string { return fmt.Sprint(i%7, ".5,,", i%5) })
	for name, c := range map[string][2]string{
		"stray word":        {"a,b\n1,2\n3,oops\n5,6\n", `line 3, column 2 ("b")..."oops"...--missing`},
		"in the first row":  {"oops,2\n3,4\n5,6\n", `line 1, column 1..."oops"`},
		"below the header":  {"a,b,c\noops,2,7\n3,4,1\n5,6,2\n", `line 2, column 1..."oops"`},
		"in one column":     {"a\noops\n3\n5\n4\n", `line 2..."oops"`},
		"a row of words":    {"a,b\n?,?\n3,4\n5,6\n1,1\n", `line 2..."?"`},
		"mostly words":      {"a,b\n1,?\n3,?\n5,?\n7,2\n", `line 2, column 2`},
		"far down":          {long + "1,,x\n", `line 30002, column 3`},
		"late column":       {long + "1,2,3\n", `line 30002, column 2...--columns`},
		"percentages":       {"a,b\n1,5%\n3,7%\n", `line 2, column 2..."5%"`},
		"units":             {"a,b\n1,5.5V\n3,7.1V\n", `line 2, column 2..."5.5V"`},
		"complex":           {"a,b\n1,5+2i\n3,7.5-1i\n", `line 2, column 2..."5+2i"`},
		"NumPy's repr":      {"a,b\n1,np.float64(5.0)\n3,np.float64(-7.5)\n", `line 2, column 2`},
		"spreadsheet error": {"a,b\n1,2\n#DIV/0!,4\n5,6\n", `line 3, column 1`},
		"infinity":          {"a,b\n1,2\n3,-inf\n", "line 3, column 2...infinite"},
		"overflow":          {"a,b\n1,2\n3,1e999\n", "line 3, column 2...infinite"},
		"short row":         {"a,b,c\n1,2,3\n4,5\n7,8,9\n", "line 3...2 cells...3 columns"},
		"short first row":   {"4,5\n1,2,3\n7,8,9\n", "line 1...2 cells...3 columns"},
		"long row":          {"a,b\n1,2\n4,5,6\n7,8\n", "line 3...3 cells...2 columns"},
		"open quote":        {"a,b\n1,2\n4,\"5\n7,8\n", "line 3...never closed"},
		"ambiguous comma":   {"a;b\n1,234;2\n5,678;6\n", "line 2, column 1...--decimal"},
		"mixed marks":       {"a;b\n1,5;2,5\n3.5;6\n", "line 3, column 1...--decimal"},
		"total in numbers":  {"a,b\n4,1\n2,5\nMean,3\n", "line 4...total...--rows 1-2"},
		"total":             {"who,a\nann,1\nbob,5\nTotal,6\n", "line 4...total...--rows 1-2"},
		"header only":       {"a,b\n", "no row of data"},
		"empty":             {"", "empty"},
		"binary":            {"\x01\x02\x03\x04\x05\x06", "neither text nor"},
		"cut gzip":          {string(gzipped([]byte(long))[:300]), "cut short"},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, "data.csv..."+c[1], Options{}, csv(t, c[0])) })
	}
}

func TestCountersAreLeftOutButSignalsAreNot(t *testing.T) {
	for _, c := range []struct {
		name    string
		value   func(i int) float64
		counter bool
	}{
		{"k", func(i int) float64 { return float64(i + 1) }, true},
		{"k", func(i int) float64 { return float64(i) / 100 }, true},
		{"k", func(i int) float64 { return float64(1_700_000_000 + 60*i + i%3) }, true},
		{"Time (s)", func(i int) float64 { return math.Sqrt(float64(i)) }, true},
		{"frame", func(i int) float64 { return float64(i % 20) }, true},
		{"charge", func(i int) float64 { return math.Sqrt(float64(i)) }, false},
		{"wave", func(i int) float64 { return 1e3 * math.Sin(float64(i)/2e4) }, false},
		{"t", func(i int) float64 { return math.Sqrt(float64(i)) }, true},
		{"T", func(i int) float64 { return math.Sqrt(float64(i)) }, false},
		{"I", func(i int) float64 { return float64(i * i) }, false},
		{"heat index", func(i int) float64 { return math.Sqrt(float64(i)) }, false},
		{"time", func(i int) float64 { return math.Sin(float64(i * i)) }, false},
		{"class", func(i int) float64 { return float64(i / 50) }, false},
		{"class", func(i int) float64 { return float64(i % 11) }, false},
	} {
		path := csv(t, series(c.name+",x\n", 200, func(i int) string {
			return fmt.Sprintf("%f,%f", c.value(i), math.Sin(float64(i)))
		}))
		s, _ := read(t, Options{}, path)
		if (s.Columns() == 1) != c.counter {
			t.Errorf("%s starting %v, %v: %d columns", c.name, c.value(0), c.value(1), s.Columns())
		}
		if c.counter {
			wantWarning(t, s, c.name+"...--columns")
		}
		if s, _ = read(t, Options{Columns: "1-2"}, path); s.Columns() != 2 {
			t.Errorf("--columns did not bring %s back", c.name)
		}
	}
}

func TestLabelFilesAsDataFramesWriteThem(t *testing.T) {
	data := csv(t, "x\n3\n1\n7\n2\n")
	for content, want := range map[string]string{
		"0\na\nb\na\nb\n":          "abab",
		",0\n0,a\n1,b\n2,a\n3,b\n": "abab",
		",0\n0,0\n1,1\n2,0\n3,1\n": "0101",
		"a\n1\na\n1\n":             "a1a1",
		"\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"b\"\n\"3\",\"a\"\n\"4\",\"b\"\n": "abab",
	} {
		if _, c := read(t, Options{Labels: write(t, "y.csv", content)}, data); strings.Join(c.labels, "") != want {
			t.Errorf("%q gave %q", content, c.labels)
		}
	}
	labels := write(t, "y.csv", "0\n1\n0\n1\n0\n")
	wantError(t, "5 values...4 rows...y.csv:0", Options{Labels: labels}, data)
	wantRows(t, "3=1, 1=0, 7=1, 2=0", Options{Labels: labels + ":0"}, data)
}

func TestAnIndexIsNoInputOfAModel(t *testing.T) {
	frame := csv(t, ",a,b\n0,.5,3\n1,4,2\n")
	wantRows(t, "0.5 3, 4 2", Options{Like: &Layout{Width: 3, Columns: []int{1, 2}}}, frame)
	wantError(t, "row index...--columns", Options{Like: &Layout{Width: 3}}, frame)
}

func TestWildcardsSelectColumns(t *testing.T) {
	file := csv(t, "d_1,phi,d_2 (m/s),d*,x[1]\n1,2,3,4,5\n")
	wantRows(t, "2 1 3", Options{Columns: "phi,d_*"}, file)
	wantRows(t, "1 5", Options{Columns: "d_?,x[*]"}, file)
	wantRows(t, "4", Options{Columns: "d*"}, file) // a name comes before a pattern
	wantError(t, `names "e*", but the 5 columns`, Options{Columns: "e*"}, file)
}
