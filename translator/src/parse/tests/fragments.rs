use super::parse_assuming;
use crate::diagnostic::has_errors;

/// The function that a fragment becomes, without its comment, on one line.
fn wrapped(source: &str, assumptions: &[&str]) -> String {
    let (unit, diagnostics) = parse_assuming(source, assumptions);
    assert!(!has_errors(&diagnostics), "{}", diagnostics.last().unwrap().message);
    let text = String::from_utf8_lossy(&unit.text.files()[0].bytes).into_owned();
    text.lines().filter(|line| !line.starts_with("//")).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[test]
fn parameters_follow_from_use() {
    assert_eq!(
        wrapped("for (i = 0; i < n; i++) { k = at[i] * step; y[k] = a * fabs(x[i]); }", &[]),
        "#include <math.h> void compute_case(int n, int step, double a, const int *restrict at, const double *restrict x, \
         double *restrict y) { int k; for (int i = 0; i < n; i++) { k = at[i] * step; y[k] = a * fabs(x[i]); } }"
    );
}

#[test]
fn rows_take_their_length_from_the_bounds_where_those_allow() {
    let function = wrapped("for (j = 1; j < m - 1; j++) b[0][2 * j] = a[0][j - 1] + a[0][j + 1];", &[]);
    let parameters = "(int m, int b_columns, const double (*restrict a)[m], double (*restrict b)[b_columns])";
    assert!(function.contains(parameters), "{function}");
}

#[test]
fn results_come_back() {
    assert_eq!(
        wrapped("sum = 0;\nfor (int i = 0; i < 9; i++) sum += x[i];", &["float sum, *x"]),
        "float compute_case(float *x) { float sum; sum = 0; for (int i = 0; i < 9; i++) sum += x[i]; return sum; }"
    );
    assert_eq!(
        wrapped("long at;\nfor (int i = 0; i < 9; i++) if (i > top) top = 1, at = i;", &[]),
        "void compute_case(double *top_inout, long *at_inout) { double top = *top_inout; long at = *at_inout; \
         for (int i = 0; i < 9; i++) if (i > top) top = 1, at = i; *top_inout = top; *at_inout = at; }"
    );
}

#[test]
fn diagnostics_point_into_the_users_text() {
    let source =
        "// Scale.\r\nfor (i = 0; i < n; i++)\r\n#pragma acc loop gnag\r\nfor (j = 0; j < n; j++) x[j] = y[i].z;";
    let (_, diagnostics) = parse_assuming(source, &[]);
    let places: Vec<_> = diagnostics.iter().map(|found| (found.location.line(), found.location.column())).collect();
    assert_eq!(places, [(3, 18), (4, 32)]);
    assert_eq!(diagnostics[1].location.file.bytes, source.as_bytes());
}

#[test]
fn a_bad_assumption_is_an_error() {
    let (_, diagnostics) = parse_assuming("for (;;) x[0] = 1;", &["float x y"]);
    assert!(has_errors(&diagnostics) && diagnostics[0].message.starts_with("`--assume`"));
}
