//! The ways in which an export is called.

use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

use crate::runtime::bindings::types;
use crate::runtime::{Export, Usage};
use crate::{Document, Memwit, Report, Result};

impl Memwit {
    pub(crate) fn caller(&self) -> String {
        let mut options = self.options.clone();
        if self.grants.store.is_distant() {
            options.0.insert("reads_ahead".into(), true.into());
        }
        if let Some(split) = self.grants.store.split() {
            let folders = serde_json::json!({
                "private_folder": split.private_folder.to_string_lossy(),
                "shared_folder": split.shared_folder.to_string_lossy(),
            });
            options.0.insert("split".into(), folders);
        }
        options.to_json()
    }

    pub(crate) fn step<R>(
        &self,
        usage: &mut Usage,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<R>
    where
        R: ComponentType + Lift + 'static,
    {
        self.runtime.call(&self.grants, usage, export, params)
    }

    pub(crate) fn once<R>(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<R>
    where
        R: ComponentType + Lift + 'static,
    {
        self.step(&mut Usage::default(), export, params)
    }

    pub(crate) fn report(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<Report> {
        Report::parse(&self.once::<String>(export, params)?)
    }

    pub(crate) fn document(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<Document> {
        let types::Document {
            path,
            content,
            report,
        } = self.once(export, params)?;
        Ok(Document {
            path,
            content,
            report: Report::parse(&report)?,
        })
    }
}
