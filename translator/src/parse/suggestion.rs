//! Finds the word that a misspelt one was meant to be.

/// The most similar candidate, if it is within an edit for every three letters.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let lowered = word.to_lowercase();
    let scored =
        candidates.into_iter().map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate));
    scored.min().filter(|&(distance, _)| 3 * distance <= word.len()).map(|(_, candidate)| candidate)
}

pub fn help<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<String> {
    nearest(word, candidates).map(|meant| format!("did you mean `{meant}`?"))
}
