package dataset

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lento/lento/internal/test/testenv"
)

func TestFilesThatDescribeThemselves(t *testing.T) {
	const rows = "1.5 -2, 7 4, 0.25 3"
	for name, c := range map[string]struct{ content, want string }{
		"PLUMED": {"#! FIELDS time a b\n#! SET min_a -pi\n 0 1.5 -2\n 1 7 4\n 2 0.25 3\n", rows},
		"PLUMED, restarted": {"#! FIELDS time a b\n0 1.5 -2\n1 7 4\n2 0.25 3\n#! FIELDS time b c a\n#! SET x 1\n2 6 0 5\n3 9 0 8\n",
			rows + " | 5 6, 8 9"},
		"PLUMED, restarted before its first row": {"#! FIELDS time b\n#! FIELDS time a b\n0 1.5 -2\n1 7 4\n2 0.25 3\n", rows},
		"xvg":                                    {"# gmx\n@ xaxis label \"Time (ps)\"\n@TYPE xy\n@ s0 legend \"a\"\n@ s1 legend \"\\sb\\N\"\n0 1.5 -2\n1 7 4\n2 0.25 3\n&\n", rows},
		"xvg of two sets": {"@ xaxis label \"Time\"\n@ s0 legend \"a\"\n@ s1 legend \"b\"\n0 1.5 -2\n1 7 4\n&\n@TYPE xy\n0 0.25 3\n&\n",
			"1.5 -2, 7 4 | 0.25 3"},
		"TOA5": {"\"TOA5\",\"site\",\"CR1000\"\n\"TIMESTAMP\",\"a\",\"b\"\n\"TS\",\"Deg C\",\"mV\"\n\"\",\"Avg\",\"Smp\"\n" +
			"\"2024-01-01 00:00:00\",1.5,-2\n\"2024-01-01 00:01:00\",7,4\n\"2024-01-01 00:02:00\",0.25,3\n", rows},
		"LabVIEW": {"LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\t\n\t\nChannels\t2\t\t\nSamples\t3\t3\t\n" +
			"***End_of_Header***\t\t\t\nX_Value\ta\tb\tComment\n\t1,5\t-2\tcold start\n\t7\t4\n\t0,25\t3\n", rows},
		"three rows":   {"a,b\n[m],[s]\nmean,mean\n1.5,-2\n7,4\n0.25,3\n", rows},
		"joined files": {"a,b\n[m],[s]\n1.5,-2\n7,4\n0.25,3\na,b\n[m],[s]\n5,6\n8,9\n2,1\n", rows + " | 5 6, 8 9, 2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := wantRows(t, c.want, Options{}, csv(t, c.content))
			if names := s.Layout().Names; !slices.Equal(names, []string{"a", "b"}) {
				t.Errorf("the names are %q", names)
			}
		})
	}
	wantError(t, `line 5...lacks column 3 ("b")`, Options{}, csv(t, "#! FIELDS time a b\n0 1 2\n1 7 4\n2 0 3\n#! FIELDS time a\n2 5\n"))
	plot := func(subtitle string) string { return csv(t, "@TYPE xy\n@ subtitle \""+subtitle+"\"\n5 1.5\n2 7\n") }
	wantRows(t, "5 1.5, 2 7 | 5 1.5, 2 7", Options{}, plot("Backbone"), plot("Protein"))
}

func TestSharesSeeWhereAFileRestarts(t *testing.T) {
	for header, restart := range map[string]string{"#! FIELDS a b\n": "#! FIELDS a b\n", "a b\n": "a b\n", "@TYPE xy\n": "&\n"} {
		path := csv(t, series(header, 90, func(i int) string {
			row := fmt.Sprint(i*i%17, ".5 ", i*i%13)
			if i%9 == 8 {
				return restart + row
			}
			return row
		}))
		for n := 2; n < 40; n += 3 {
			for _, opt := range []Options{{After: 1}, {Before: 2, After: 3}} {
				if err := compareShares(t, opt, n, path); err != nil {
					t.Errorf("%q in %d shares: %v", restart, n, err)
				}
			}
		}
	}
}

func TestAHeaderOfSeveralLevelsIsJoined(t *testing.T) {
	path := csv(t, "scorer,net,net,net,net\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n0,1.5,2,3,4\n1,5,6,7,8\n2,4,3,2,1\n")
	wantWarning(t, wantRows(t, "3 2, 7 6, 2 3", Options{Columns: "tail_x,nose_y"}, path), "")
}

// The first release named the columns of these files after their last comment, or after their units.
func TestModelsWithNamesFromAnotherLineKeepWorking(t *testing.T) {
	like := &Layout{Width: 4, Columns: []int{2, 3, 4}, Names: []string{"SET", "max_b", "pi"}}
	wantRows(t, "1 2 3, 6 5 4", Options{Like: like}, csv(t, "#! FIELDS time a b c\n#! SET max_b pi\n0 1 2 3\n1 6 5 4\n"))
	like = &Layout{Width: 3, Columns: []int{2, 3}, Names: []string{"degC", "degC"}}
	wantRows(t, "1 2", Options{Like: like}, csv(t, "TOA5,site\nTIMESTAMP,a,b\nTS,degC,degC\n,Avg,Avg\n2024-01-01 00:00:00,1,2\n"))
}

func TestFaultyFirstRowsAreNoHeader(t *testing.T) {
	const later = "10:02,1.5,2\n10:03,7,4\n10:04,3,1\n"
	for _, word := range []string{"I/O Timeout", "-", "Bad"} {
		path := csv(t, "when,a,b\n10:00,"+word+","+word+"\n10:01,"+word+","+word+"\n"+later)
		wantError(t, `line 2, column 2 ("a")...--missing`, Options{}, path)
		wantRows(t, "_, _ | 1.5 2, 7 4, 3 1", Options{Missing: word}, path)
	}
	wantError(t, `line 2, column 2 ("b")`, Options{}, csv(t, "a,b,c\n0.1,(0.3),0.6\n(2.3),(0.2),(1.2)\n0.9,0.1,0.7\n(1.5),0.2,0.4\n"))
}

func TestKnownNamesSettleAHeaderOfNumbers(t *testing.T) {
	like := &Layout{Width: 4, Columns: []int{1, 2, 3}, Names: []string{"900", "902", "904"}}
	wantWarning(t, wantRows(t, "0.3 0.5 0.4", Options{Like: like}, csv(t, "900,902,904\n0.3,0.5,0.4\n")), "")
	wantRows(t, "5 1 2, 5 1 2 | 3 8 1", Options{}, csv(t, "\"4\",\"7\",\"9\"\n5,1,2\n5,1,2\n"), csv(t, "4,7,9\n3,8,1\n"))
	wantRows(t, "2 0 1, 1 1 0", Options{Like: &Layout{Width: 3, Names: []string{"0", "1", "2"}}}, csv(t, "2,0,1\n1,1,0\n"))
	wantRows(t, "5 1 2=u, 3 8 1=v", Options{Labels: "group"}, csv(t, "9.9,8.5,7.1,group\n5,1,2,u\n3,8,1,v\n"))
	wantError(t, `--labels names "u"`, Options{Labels: "u"}, csv(t, "9.9,8.5,u\n5,1,v\n3,8,u\n"))
}

func TestNewDataInAnotherForm(t *testing.T) {
	like := &Layout{Width: 3, Columns: []int{1, 2}, Labels: Key{Column: 3}}
	wantRows(t, "0.5 3, 4 2", Options{Like: like}, csv(t, "Id,a,b\n1,0.5,3\n2,4,2\n"))
	wantRows(t, "7 8", Options{Like: like}, write(t, "one.npy", npyBytes([]float64{7, 8}, 2)))
	wantRows(t, "7 8", Options{Like: like, Transpose: true}, write(t, "one.npy", npyBytes([]float64{7, 8}, 2)))
	picture := &Layout{Width: 4, Shape: []int{2, 2}}
	wantRows(t, "1 2 3 4", Options{Like: picture}, write(t, "one.npy", npyBytes([]float64{1, 2, 3, 4}, 2, 2)))
}

func TestSurplusCellsThatAreNotAskedFor(t *testing.T) {
	path := csv(t, "0,1.5,2,9,9\n1,7,4\n2,3,1\n3,5,6\n")
	wantWarning(t, wantRows(t, "1.5 2, 7 4, 3 1, 5 6", Options{Columns: "2-3"}, path), "line 1...more than 3 cells")
	wantError(t, "line 1...5 cells", Options{}, path)
}

func TestEncodings(t *testing.T) {
	const cat = "\xea\xee\xf2" // in windows-1251
	path := csv(t, "x,y\n1,"+cat+"\n")
	wantWarning(t, wantRows(t, "1=кот", Options{Labels: "y", Encoding: "windows-1251"}, path), "")
	wantWarning(t, wantRows(t, "1=êîò", Options{Labels: "y"}, path), "not UTF-8...--encoding")
	wantWarning(t, wantRows(t, "1", Options{}, path), "")
	wantWarning(t, wantRows(t, "1=\ufffd\ufffd\ufffd", Options{Labels: "y", Encoding: "utf-8"}, path), "--encoding does not allow")
	// The second byte of this character is a bar in ASCII.
	wantRows(t, "1=ポ", Options{Labels: "y", Encoding: "shift_jis"}, csv(t, "x|y\n1|\x83\x7c\n"))
	wantRows(t, "1=é", Options{Labels: "y", Encoding: "shift_jis"}, csv(t, "\ufeffx,y\n1,é\n"))
	wantRows(t, "1=кот, 5=кот", Options{Labels: write(t, "y.txt", cat+"\n"+cat+"\n"), Encoding: "cp1251"}, csv(t, "x\n1\n5\n"))
	wantWarning(t, wantRows(t, "1 2", Options{}, csv(t, "\xb0C,b\n1,2\n")), "--encoding")
	wantError(t, "--encoding", Options{Encoding: "klingon"}, path)
}

func TestRealFilesAreReadByName(t *testing.T) {
	s, plain := read(t, Options{Paired: true}, testenv.Shared(t, "plumed/ala2_4col.COLVAR"))
	like := s.Layout()
	_, swapped := read(t, Options{Like: &like}, testenv.Shared(t, "plumed/ala2_swapped.COLVAR"))
	if !slices.Equal(like.Names, []string{"phi", "psi", "ene"}) || !slices.Equal(plain.data, swapped.data) {
		t.Errorf("the names are %q, and the first rows %v and %v", like.Names, plain.data[:3], swapped.data[:3])
	}
	for _, c := range []struct {
		name string
		opt  Options
		want string
	}{
		{"plumed/ala2_full.COLVAR", Options{Columns: "psi,phi", Time: "time"}, "2.64432 -2.36867"},
		{"plumed/muller_opes.COLVAR", Options{Columns: "p.y,opes.bias", Time: "time"}, "1.5 -10"},
		{"md/gyrate.xvg", Options{Time: "time"}, "3.73837 2.20746 3.13682 3.63844"},
		{"md/gyrate.xvg", Options{Columns: "RgZ,Rg"}, "3.63844 3.73837"},
		{"skab/valve1/1.csv", Options{Columns: "Voltage,Volume Flow RateRMS", Time: "datetime"}, "244.091 32"},
	} {
		c.opt.Rows = "1"
		wantWarning(t, wantRows(t, c.want, c.opt, testenv.Shared(t, c.name)), "")
	}
}

// Without the name in an option, nothing says that this line of numbers and one word is a header.
func TestTheNameOfAnyKeyFindsTheHeader(t *testing.T) {
	path := csv(t, "400,500,person\n1,2,ann\n3,5,ann\n4,1,bob\n")
	wantRows(t, "1 2=ann, 3 5=ann, 4 1=bob", Options{Labels: "person"}, path)
	wantRows(t, "1 2, 3 5, 4 1", Options{GroupBy: "person"}, path)
}
