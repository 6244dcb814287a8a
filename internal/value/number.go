package value

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// maxExponent is past the range of a float64. Without it, the ten bytes of
// 1e99999999 would become a hundred megabytes of digits.
const maxExponent = 400

var (
	// numeral is digits with the marks between them, and an exponent.
	numeral = regexp.MustCompile(`([.,]?\d+(?:[.,']\d+| \d{3}\b)*)(?:[eE]([+-]?\d+))?`)
	// centsAfterSign is the French way to write 12.99: 12€99.
	centsAfterSign = regexp.MustCompile(`(\d) ?€ ?(\d\d)$`)
	// minus ends the text before a negative number: "-", "-$", "- € ", "-USD ".
	minus = regexp.MustCompile(`(.?)-( ?)(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})? ?$`)
	// multiplier starts the text after a number that is not the whole value.
	multiplier = regexp.MustCompile(`^(?: ?(?:[kKMB]|(?i:bn|mn|mio|mrd|mln|mld|mil|mill[io]\pL*|milhõ?\pL*|[bt]r?illi\pL*|thousand|lakhs?|crores?|tys|тыс|млн|млрд))(?:$|\PL)| ?[万萬億亿千만억\p{No}]|m(?:$|\PL))`)
)

// Int reads a whole number of 64 bits, written in any way that Decimal reads.
func Int(text string, c Context) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	d, err := Decimal(text, c)
	switch {
	case err != nil:
		return 0, err
	case !d.IsInteger():
		return 0, fmt.Errorf("%q is not a whole number; use the type decimal or float", Collapse(text))
	case !d.BigInt().IsInt64():
		return 0, fmt.Errorf("%q does not fit in 64 bits; use the type decimal or string", Collapse(text))
	}
	return d.IntPart(), nil
}

// Float reads a finite number, written in any way that Decimal reads.
func Float(text string, c Context) (float64, error) {
	d, err := Decimal(text, c)
	if err != nil {
		return 0, err
	}
	f := d.InexactFloat64()
	if math.IsInf(f, 0) {
		return 0, fmt.Errorf("%q is too large for a float; use the type decimal", Collapse(text))
	}
	return f, nil
}

// Decimal reads the one number in text exactly, as shops write it: 1,299.00,
// 1.299,00 €, 1 299,-, CHF 1'299.50 or ₹1,29,900. Words around it are ignored.
// A number such as 4.250 needs a locale.
func Decimal(text string, c Context) (decimal.Decimal, error) {
	s, err := fold(text)
	if err != nil {
		return decimal.Decimal{}, err
	}
	d, err := readNumber(s, c)
	if err != nil {
		return decimal.Decimal{}, fmt.Errorf("%q %w", s, err)
	}
	return d, nil
}

func readNumber(s string, c Context) (d decimal.Decimal, err error) {
	if strings.Contains(s, "€") {
		s = centsAfterSign.ReplaceAllString(s, "$1,$2")
	}
	at := numeral.FindStringSubmatchIndex(s)
	if at == nil {
		return d, errors.New("is not a number")
	}
	before, digits, after := s[:at[0]], s[at[2]:at[3]], s[at[1]:]
	if !isDigit(digits[0]) && endsInWord(before) {
		before, digits = before+digits[:1], digits[1:] // the point of "Rs.499"
	}
	switch {
	case strings.ContainsAny(after, "0123456789"):
		return d, errors.New("holds more than one number; pick one with a selector or regex")
	case multiplier.MatchString(after):
		return d, errors.New("has a multiplier or fraction after its digits; pick the digits with a regex, or use the type string")
	}
	sign, err := readSign(before, digits, after)
	if err != nil {
		return d, err
	}
	exponent := 0
	if at[4] >= 0 {
		exponent, err = strconv.Atoi(s[at[4]:at[5]])
		if err != nil || exponent > maxExponent || exponent < -maxExponent {
			return d, fmt.Errorf("has an exponent beyond ±%d", maxExponent)
		}
		c = Machine // scientific notation has no grouping
		digits = strings.Replace(digits, ",", ".", 1)
	}
	plain, err := ungroup(digits, c)
	if err != nil {
		return d, err
	}
	d, err = decimal.NewFromString(sign + plain)
	return d.Shift(int32(exponent)), err //nolint:gosec // bounded by maxExponent
}

// readSign returns "-" or "" from the text on either side of the digits.
func readSign(before, digits, after string) (string, error) {
	errUnclear := errors.New("may or may not be negative; pick the number with a regex")
	accounting := strings.HasPrefix(before, "(") && strings.HasSuffix(after, ")") && strings.Contains(digits, ".")
	if accounting || after == "-" {
		return "", errUnclear
	}
	if !strings.Contains(before, "-") {
		return "", nil
	}
	m := minus.FindStringSubmatch(before)
	switch {
	case m == nil:
		return "", nil
	case endsInWord(m[1]), m[1] == " " && m[2] == " ": // "AB-12", "Mug - $12"
		return "", errUnclear
	}
	return "-", nil
}

// ungroup rewrites digits with no grouping, and a point as the decimal mark.
func ungroup(digits string, c Context) (string, error) {
	last := strings.LastIndexAny(digits, ".,' ")
	if last < 0 {
		return digits, nil
	}
	mark, whole, fraction := digits[last], digits[:last], digits[last+1:]
	isDecimal := (mark == '.' || mark == ',') && strings.IndexByte(whole, mark) < 0
	if isDecimal && len(fraction) == 3 && isLeadingGroup(whole) {
		local := c.decimalMark()
		if local == 0 {
			return "", fmt.Errorf("is %w: %q may mark decimals or thousands; set the field's locale option, such as en or de", ErrAmbiguous, mark)
		}
		isDecimal = mark == local
	}
	if !isDecimal {
		whole, fraction = digits, ""
	}
	if i := strings.IndexAny(whole, ".,' "); i >= 0 {
		groups := strings.Split(whole, whole[i:i+1])
		if !wellGrouped(groups) {
			return "", errors.New("is not a number: its digits are not grouped in thousands")
		}
		whole = strings.Join(groups, "")
	}
	return "0" + whole + "." + fraction, nil
}

// wellGrouped accepts groups of three, and India's twos before a last three.
func wellGrouped(groups []string) bool {
	middle, last := groups[1:len(groups)-1], groups[len(groups)-1]
	for _, g := range middle {
		if !allDigits(g) || len(g) != len(middle[0]) || len(g) < max(2, len(groups[0])) || len(g) > 3 {
			return false
		}
	}
	return isLeadingGroup(groups[0]) && len(last) == 3 && allDigits(last)
}

func isLeadingGroup(s string) bool { return allDigits(s) && len(s) <= 3 && s[0] != '0' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
