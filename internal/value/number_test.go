package value

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
	"pgregory.net/rapid"
)

func TestDecimal(t *testing.T) {
	for _, tc := range []struct{ text, locale, want string }{
		{"1,299.00", "", "1299"}, {"1.299,00 €", "", "1299"}, {"1 299,-", "", "1299"}, {"1\u202f299,50\u00a0€", "", "1299.5"},
		{"CHF 1’299.50", "", "1299.5"}, {"Fr. 12.–", "", "12"}, {"₹1,29,900", "", "129900"}, {"Rs.499", "", "499"},
		{"2,500.125", "", "2500.125"}, {"2,500.125", "de", "2500.125"}, {",75", "", "0.75"}, {"$.99", "", "0.99"},
		{"-5", "", "-5"}, {"−$1,200.50", "", "-1200.5"}, {"$-3", "", "-3"}, {"- 12,00 €", "", "-12"}, {"Discount: -€4", "", "-4"},
		{"+7", "", "7"}, {"-R$ 5,00", "", "-5"}, {"12€99", "", "12.99"}, {"In stock (22 available)", "", "22"}, {"T-shirt $5", "", "5"},
		{"4.250", "de", "4250"}, {"4.250", "en", "4.25"}, {"4,250", "fr_FR", "4.25"}, {"4.250", "de-CH", "4.25"}, {"4,250", "es-MX", "4250"},
		{"0.250", "", "0.25"}, {"1234.567", "", "1234.567"}, {"1.234.567", "", "1234567"}, {"12.50", "fr", "12.5"},
		{"１，２００円", "ja", "1200"}, {"١٢٣٫٥", "", "123.5"}, {"\ufeff12\r\n", "", "12"}, {"1.250e3", "de", "1250"}, {"1E-2", "", "0.01"},
		{"12 kg", "", "12"}, {"12EUR", "", "12"}, {"120 m", "", "120"}, {"55 m²", "", "55"}, {"199 Kč", "", "199"}, {"It costs 12.", "", "12"},
		{"0.1000000000000000000000001", "", "0.1000000000000000000000001"},
	} {
		got, err := Decimal(tc.text, Context{Locale: tc.locale})
		if err != nil || got.String() != tc.want {
			t.Errorf("Decimal(%q, %q) = %v, %v; want %s", tc.text, tc.locale, got, err, tc.want)
		}
	}
}

func TestDecimalRefuses(t *testing.T) {
	for reason, texts := range map[string][]string{
		"locale option":        {"4.250", "$1,299"},
		"not a number":         {"", "free", "NaN", "1,2,3", "1.2.2024", "12,34.5", "1,234.567.890", "1234 567"},
		"more than one number": {"10-20", "was 30 now 20", "12 34", "4/5", "0x1F"},
		"multiplier":           {"1.2k", "$3 million", "5M", "$5m", "3万", "1½"},
		"negative":             {"AB-12", "Mug - $12", "($12.00)", "12.00-"},
		"exponent":             {"1e999999999", "1e-401", "1e99999999999999999999"},
		"too long":             {strings.Repeat("9", 600)},
	} {
		for _, text := range texts {
			if got, err := Decimal(text, Context{}); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("Decimal(%.20q) = %v, %v; want an error with %q", text, got, err, reason)
			}
		}
	}
	for _, locale := range []string{"", "und", "x-default", "{{lang}}"} {
		if _, err := Decimal("4.250", Context{Locale: locale}); !errors.Is(err, ErrAmbiguous) || CheckLocale(locale) == nil {
			t.Errorf("%q passed for a locale: %v", locale, err)
		}
	}
}

func TestInt(t *testing.T) {
	for text, want := range map[string]int64{"9223372036854775807": math.MaxInt64, "-9,223,372,036,854,775,808": math.MinInt64, "12.00": 12, "1e3": 1000, "007": 7} {
		if got, err := Int(text, Context{}); err != nil || got != want {
			t.Errorf("Int(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"9223372036854775808", "12.5", "1.000"} {
		if got, err := Int(text, Context{}); err == nil {
			t.Errorf("Int(%q) = %d; want an error", text, got)
		}
	}
}

func TestFloat(t *testing.T) {
	if got, err := Float("4,5 stars", Context{}); err != nil || got != 4.5 {
		t.Errorf("got %v, %v; want 4.5", got, err)
	}
	if got, err := Float("1e400", Context{}); err == nil {
		t.Errorf("got %v; want an error", got)
	}
}

func TestBool(t *testing.T) {
	for text, want := range map[string]bool{"TRUE": true, "Oui": true, "1": true, "no": false, "0": false} {
		if got, err := Bool(text, Context{}); err != nil || got != want {
			t.Errorf("Bool(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "maybe", "2"} {
		if _, err := Bool(text, Context{}); err == nil {
			t.Errorf("Bool(%q) gave no error", text)
		}
	}
}

// Whatever CLDR writes reads back in its locale, and is never misread without one.
func TestDecimalReadsWhatCLDRWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		locale := rapid.SampledFrom([]string{"en", "de", "fr", "de-CH", "en-IN", "sv", "pt-BR", "ru", "ja", "hi", "bn"}).Draw(t, "locale")
		scale := rapid.Int32Range(0, 4).Draw(t, "scale")
		want := decimal.New(rapid.Int64Range(-1e12, 1e12).Draw(t, "digits"), -scale)
		text := message.NewPrinter(language.Make(locale)).Sprint(number.Decimal(want.InexactFloat64(), number.Scale(int(scale))))
		if got, err := Decimal(text, Context{Locale: locale}); err != nil || !got.Equal(want) {
			t.Fatalf("%q in %s = %v, %v; want %v", text, locale, got, err, want)
		}
		if got, err := Decimal(text, Context{}); !errors.Is(err, ErrAmbiguous) && !got.Equal(want) {
			t.Fatalf("%q = %v, %v; want %v", text, got, err, want)
		}
	})
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"1.299,00 €", "-$1,2e5", "Rs.4'250", "12€99"} {
		f.Add(seed, "de")
	}
	f.Fuzz(func(t *testing.T, text, locale string) {
		d, err := Decimal(text, Context{Locale: locale})
		if err != nil || len(d.String()) > maxScalar {
			return
		}
		if again, err := Decimal(d.String(), Machine); err != nil || !again.Equal(d) {
			t.Errorf("%q read as %v, and that as %v, %v", text, d, again, err)
		}
	})
}
