//! Cost against size, for an input that is slow.

use super::html::Html;

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 250.0;
/// Room for the labels: to the left, to the right, above and below.
const MARGINS: [f64; 4] = [64.0, 20.0, 14.0, 42.0];

/// Each point is a size, its steps, and whether the call was stopped there. Both axes are linear, and begin at 0.
pub fn of(points: &[(u64, u64, bool)]) -> Option<Html> {
    let (&(first_size, first_cost, _), [left, right, top, bottom]) =
        (points.first().filter(|_| points.len() > 1)?, MARGINS);
    let sizes = ticks(points.iter().map(|it| it.0).max()?);
    let costs = ticks(points.iter().map(|it| it.1).max()?);
    let (most_size, most_cost) = (*sizes.last()?, *costs.last()?);
    let x = |size: f64| (left + size / most_size * (WIDTH - left - right)).round();
    let y = |cost: f64| (HEIGHT - bottom - cost / most_cost * (HEIGHT - top - bottom)).round();

    let across = costs.iter().map(|&it| {
        let line = html!("<line x1={} x2={} y1={} y2={}></line>", left, x(most_size), y(it), y(it));
        html!("{}<text class=end x={} y={}>{}</text>", line, left - 8.0, y(it) + 4.0, brief(it))
    });
    let along = sizes.iter().map(|&it| html!("<text x={} y={}>{}</text>", x(it), y(0.0) + 17.0, brief(it)));
    let places = points.iter().map(|&(size, cost, _)| (x(size as f64), y(cost as f64)));
    let dots = points.iter().zip(places.clone()).map(|(&(size, cost, is_cut_off), (x, y))| {
        let (class, more) = (is_cut_off.then_some(" class=cut"), is_cut_off.then_some("more than "));
        html!(
            "<circle{} cx={} cy={} r=4><title>size {}: {}{} steps</title></circle>",
            class,
            x,
            y,
            size,
            more,
            cost
        )
    });
    let rate = first_cost as f64 / first_size.max(1) as f64;
    let even_to = most_size.min(most_cost / rate);
    Some(html!(
        "<figure><svg viewBox='0 0 {} {}' role=img aria-label='Steps against the size of the input'>{}{}\
         <text x={} y={}>size of the input</text><line class=even x1={} y1={} x2={} y2={}></line>\
         <polyline points='{}'></polyline>{}</svg>\
         <figcaption>Steps of the interpreter. The dashed line is what they would be if they grew with the size.{}\
         </figcaption></figure>",
        WIDTH,
        HEIGHT,
        Html::from_iter(across),
        Html::from_iter(along),
        x(most_size / 2.0),
        HEIGHT - 6.0,
        x(0.0),
        y(0.0),
        x(even_to),
        y(even_to * rate),
        Html::from_iter(places.map(|(x, y)| html!("{},{} ", x, y))),
        Html::from_iter(dots),
        points
            .iter()
            .any(|it| it.2)
            .then_some(" At a hollow point the call was stopped, and would have taken more."),
    ))
}

/// Round numbers, from 0 to `most` or just beyond.
fn ticks(most: u64) -> Vec<f64> {
    let most = most.max(1) as f64;
    let steps = (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|it| it * 10f64.powi(power)));
    let step = steps.into_iter().find(|step| step * 6.0 >= most).unwrap_or(most);
    (0..=(most / step).ceil() as u32).map(|it| f64::from(it) * step).collect()
}

fn brief(number: f64) -> String {
    let unit = [(1e9, " G"), (1e6, " M"), (1e3, " k")].into_iter().find(|(unit, _)| number >= *unit);
    unit.map_or_else(|| number.to_string(), |(unit, suffix)| format!("{}{suffix}", number / unit))
}
