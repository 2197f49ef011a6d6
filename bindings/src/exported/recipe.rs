//! Recipes, which Kotlin holds as checked JSON text.

use melwright::Recipe;

use crate::logic::Result;

#[derive(uniffi::Record)]
pub struct RecipeFacts {
    json: String,
    sample_rate: i32,
}

impl From<&Recipe> for RecipeFacts {
    fn from(recipe: &Recipe) -> Self {
        Self { json: recipe.to_json(), sample_rate: recipe.sample_rate() as i32 }
    }
}

#[uniffi::export]
fn recipe_from_json(text: &str) -> Result<RecipeFacts> {
    Ok((&Recipe::from_json(text)?).into())
}

#[uniffi::export]
fn recipe_preset(name: &str) -> Result<RecipeFacts> {
    Ok((&Recipe::preset(name)?).into())
}

/// Each name, followed by its summary.
#[uniffi::export]
fn recipe_presets() -> Vec<String> {
    Recipe::presets().flat_map(|(name, summary)| [name.into(), summary.into()]).collect()
}
